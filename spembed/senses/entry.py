"""A dictionary entry with its sources, as Markdown or as TEI Lex-0 (Tasovac and others 2018)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from spembed.analysis.concordance import Line, UseOptions, collocates, concordance
from spembed.analysis.indexed_text import IndexedText
from spembed.analysis.sketch import Collocate, phrase_of
from spembed.errors import unknown_choice
from spembed.model.listing import opposite_words, similar_words
from spembed.options import PathLike
from spembed.senses.filtering import OneSense
from spembed.senses.inventory import SenseInventory
from spembed.senses.state import read_state
from spembed.storage.gate import Output

FORMATS = {"markdown": ".md", "tei": ".xml"}
EXAMPLES, COLLOCATES, RELATED_WORDS = 3, 8, 5
_TEI, _XML = "{http://www.tei-c.org/ns/1.0}", "{http://www.w3.org/XML/1998/namespace}"
_NOT_TEXT = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class EntrySense:
    label: str
    share: float | None
    similar: list[str]
    opposites: list[str]
    collocates: list[Collocate]
    examples: list[Line]


@dataclass(frozen=True)
class DictionaryEntry:
    word: str
    language: str
    forms: list[tuple[str, int]]
    see_also: list[str]
    senses: list[EntrySense]


def _sense(text: IndexedText, word: str, senses: SenseInventory | None, number: int) -> EntrySense:
    model, one = text.model, OneSense(text.model, word, (senses, number)) if senses else None
    narrowing, similar, opposed = one.narrowing(text, sure=True) if one else None, [], []
    if model.has(word) and one:
        similar, opposed = (
            one.similar(word, RELATED_WORDS),
            one.opposites(word, RELATED_WORDS, unfiltered=False),
        )
    elif model.has(word):
        scores = model.scores([[(word, 1.0)]])[0]
        similar = similar_words(
            model, scores, [word], RELATED_WORDS, is_one_word=True, unfiltered=False
        )
        opposed = opposite_words(model, word, RELATED_WORDS, unfiltered=False)
    return EntrySense(
        senses.senses[number].label if senses else "",
        senses.senses[number].share if senses else None,
        list(dict(similar)),
        list(dict(opposed)),
        collocates(text, word, COLLOCATES, None, None, narrowing),
        concordance(text, word, UseOptions(top=EXAMPLES, good=True), narrowing),
    )


def entry_of(text: IndexedText, word: str, senses: SenseInventory | None) -> DictionaryEntry:
    """Return a word's entry, by sense if some are given."""
    model, row, name = text.model, text.model.lookup.find(word), text.find(word).word
    return DictionaryEntry(
        name.strip('"'),
        model.require_saved("An entry").record.language,
        [] if row is None else model.pooled_under(row),
        [] if row is None else model.see_also(row),
        [_sense(text, word, senses, at) for at in range(len(senses.senses) if senses else 1)],
    )


def _plain(text: str) -> str:
    return _NOT_TEXT.sub(" ", re.sub(r"\s+", " ", text))


def _source(line: Line) -> str:
    """Return where a sentence is from: its short fields, and its file without the folders."""
    fields = [f"{name}: {value}" for name, value in line.fields.items() if len(value) <= 80][:6]
    return "; ".join([*fields, f"{PurePath(line.file).name}, line {line.line}"])


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>#|&~!$]|^[-+]|(?<=\d)[.)](?= )", r"\\\g<0>", _plain(text))


def _markdown(entry: DictionaryEntry) -> Iterator[str]:
    def listed(title: str, words: list[str]) -> list[str]:
        return [f"**{title}:** {', '.join(map(_escaped, words))}"] * bool(words)

    yield f"# {_escaped(entry.word)}"
    yield from listed("Forms", [f"{form} ({count:,})" for form, count in entry.forms])
    yield from listed("See also", entry.see_also)
    for number, sense in enumerate(entry.senses, 1):
        if sense.share is not None:
            yield f"## {number}. {_escaped(sense.label)} ({sense.share:.0%} of the uses)"
        yield from listed("Similar", sense.similar) + listed("Opposite", sense.opposites)
        yield from listed("Goes with", [phrase_of(entry.word, one) for one in sense.collocates])
        for line in sense.examples:
            before, word, after, source = map(
                _escaped, (line.before, line.word, line.after, _source(line))
            )
            yield f"> {before}**{word}**{after}\n>\n> — {source}"


def _tei(entry: DictionaryEntry) -> bytes:
    from lxml import etree

    def add(parent: Any, path: str, text: str | None = None, **attributes: str) -> Any:
        """Return the last element of a new path. The first gets the attributes."""
        for name in path.split("/"):
            named = {
                _XML + key if key in ("id", "lang") else key: v for key, v in attributes.items()
            }
            parent, attributes = etree.SubElement(parent, _TEI + name, named), {}
        parent.text = text and _plain(text)
        return parent

    root = etree.Element(f"{_TEI}TEI", type="lex-0", nsmap={None: _TEI.strip("{}")})
    about = add(header := add(root, "teiHeader"), "fileDesc")
    add(about, "titleStmt/title", entry.word)
    add(published := add(about, "publicationStmt"), "publisher", "Unpublished")
    add(published, "availability/p", "Drafted with spembed. It quotes its corpus.")
    add(
        add(header, "profileDesc/langUsage"),
        "language",
        ident=entry.language,
        role="objectLanguage",
    )
    key = (
        f"{entry.language}.{re.sub(r'[^0-9A-Za-z]', lambda mark: f'_{ord(mark[0]):x}', entry.word)}"
    )
    body = add(add(root, "text/body"), "entry", id=key, lang=entry.language, type="mainEntry")
    add(body, "form/orth", entry.word, type="lemma")
    for form in (form for form, _ in entry.forms if form != entry.word):
        add(body, "form/orth", form, type="inflected")
    for number, sense in enumerate(entry.senses, 1):
        own = add(body, "sense", id=f"{key}.{number}", n=str(number))
        if sense.label:
            add(own, "def", sense.label)
        for one in sense.collocates:
            add(own, "form/orth", phrase_of(entry.word, one), type="collocation")
        for line in sense.examples:
            add(
                cited := add(own, "cit", type="example"),
                "quote",
                line.before + line.word + line.after,
            )
            add(cited, "bibl/title", _source(line))
        for kind, words in (("synonymy", sense.similar), ("antonymy", sense.opposites)):
            for word in words:
                add(add(own, "xr", type=kind), "ref", word, type="entry")
    for word in entry.see_also:
        add(add(body, "xr", type="related"), "ref", word, type="entry")
    return etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True)


def written(entry: DictionaryEntry, format: str) -> bytes:
    """Return an entry in one of the `FORMATS`."""
    return _tei(entry) if format == "tei" else ("\n\n".join(_markdown(entry)) + "\n").encode()


def write_entry(
    text: IndexedText,
    word: str,
    senses: SenseInventory | PathLike | None,
    output: Output,
    format: str | None,
) -> None:
    """Write a word's entry in the format that is named, or else in that of the file's suffix."""
    if format is None:
        output.check_suffix(output.path.suffix, FORMATS.values(), "Name it .md or .xml.")
        format = "tei" if output.path.suffix.lower() in (".xml", ".tei") else "markdown"
    if format not in FORMATS:
        raise unknown_choice("format", format, FORMATS)
    if senses is not None and not isinstance(senses, SenseInventory):
        senses = SenseInventory(
            read_state(Path(senses), text.model.require_saved("An entry").workspace)
        )
    content = written(entry_of(text, word, senses), format)
    with output.open() as out:
        out.write(content)
