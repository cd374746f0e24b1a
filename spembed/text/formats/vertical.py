"""One token a line: CoNLL-U and its kin, a tagger's columns, or bare words."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from spembed.errors import SpembedError, shown
from spembed.text.formats.document import Document
from spembed.text.formats.input_file import InputFile
from spembed.text.formats.layout import SOFT_LINE_END, UNSPACED, own_tokens
from spembed.text.formats.markup import unescaped
from spembed.text.formats.records import find_column, record_lines
from spembed.text.formats.sections import split_documents

_NUMBER = re.compile(r"[0-9]{1,9}([-.][0-9]{1,9})?")
_ASIDE = re.compile(
    r"#(\s[^\t]*=.*| [^\t]*|[a-z_]+.*=.*|new(doc|par))|</?[A-Za-z][^\t]*>|-DOCSTART-.*"
)
_TAG = re.compile(r"[A-Z][A-Za-z]?[A-Z0-9$:+_.-]*(:[a-z:]+)?|\W+")
# The commonest tags of Universal Dependencies, Penn, CLAWS, STTS, TreeTagger and named entities.
_KNOWN_TAG = re.compile(
    r"NOUN|PROPN|VERB|AUX|ADJ[AD]?|ADV|ADP|PRON|DET|[CS]CONJ|PUNCT|N[NPE]\w{0,2}|V[BVAHM]\w{0,3}"
    r"|JJ\w?|RB\w?|DT|IN|CC|TO|PR[PE]\$?|PP|AT0?|ART|APPR|KON|NOM|NAM|PUN|PON|SENT|[A-Z]{3}:\w+"
    r"|O|[BI]-[A-Z]+|\$?[,.]"
)
_UNSPACED = re.compile(f"[{UNSPACED}]")
_SUFFIXES = ".conll", ".conllx", ".vert", ".vrt"
_DECLARATION = re.compile(
    r"^[ \t]*(</s>[ \t]*$|# ?(sent_id|newdoc|global\.columns)\b|-DOCSTART-)", re.M
)
_BOUNDARY = re.compile(
    r"</?(s|p|u|l|ab|sp|doc|text|div\d?|head|title|item|sent\w*|para\w*)\b|[^<]", re.I
)
# Sketch Engine writes a lemma with its part of speech.
_WORD_CLASS = re.compile(r"(?<=.)-[a-z]$")
_NO_LEMMA = ("_", "<unknown>", "@card@", "")


class _Columns(NamedTuple):
    form: int
    lemma: int | None
    tag: int | None
    width: int


def _rows(file: InputFile) -> list[list[str]]:
    lines = (line.strip() for line in file.lines)
    rows = [_cells(line) for line in lines if line and not _ASIDE.fullmatch(line)]
    return [row for row in rows if row[0][0] != "#"] or rows


def _cells(line: str) -> list[str]:
    return line.split("\t" if "\t" in line else None)


def _share(flags: list[bool]) -> float:
    return sum(flags) / max(len(flags), 1)


def _is_prose(line: str, width: int) -> bool:
    """Return whether a line has more words than a row of that width would."""
    return "\t" not in line and len(line.split()) > width + 1 and not _ASIDE.fullmatch(line)


def _are_known_tags(column: list[str]) -> bool:
    known = [cell for cell in column if _KNOWN_TAG.fullmatch(cell)]
    return len(known) > len(column) / 2 and len(set(known)) > 1


def _are_bare_tokens(file: InputFile, words: list[str]) -> bool:
    """Return whether punctuation has lines of its own, as no list of words or short texts has
    it.
    """
    marks = _share([word in (".", ",", "!", "?", ";", ":") for word in words])
    return (
        marks > 0.03
        and not _UNSPACED.search(file.text.sample)
        and file.suffix not in (".csv", ".tsv")
    )


def _is_declared(file: InputFile) -> bool:
    """Return whether the file's suffix, its sentence tags or its header say that it is vertical."""
    return file.suffix in _SUFFIXES or bool(_DECLARATION.search(file.text.sample))


def _columns(file: InputFile) -> _Columns | None:
    """Return the file's columns, if it is vertical.

    Only part of each line is kept, so the file must be declared so, or have parts of speech.
    """
    if file.suffix == ".conllu":
        return _Columns(1, 2, 3, 10)
    rows, is_declared = _rows(file), _is_declared(file)
    if not rows or (
        len(rows[0]) > 1
        and find_column(rows[0], file.options.field) is not None
        and not is_declared
    ):
        return None
    width = Counter(map(len, rows)).most_common(1)[0][0]
    usual = [row for row in rows if len(row) == width]
    if len(usual) < 0.9 * len(rows) or any(_is_prose(line.strip(), width) for line in file.lines):
        return None
    form = int(width > 2 and _share([bool(_NUMBER.fullmatch(row[0])) for row in usual]) > 0.9)
    columns = [[row[at] for row in usual] for at in range(width)]
    words = columns[form]
    is_declared |= width == 1 and _are_bare_tokens(file, words)
    if not (is_declared or any(map(_are_known_tags, columns[form + 1 :]))):
        return None
    if file.suffix not in _SUFFIXES and _share([" " not in word for word in words]) < 0.9:
        return None
    alike = [
        _share([a[:1].lower() == b[:1].lower() for a, b in zip(words, column, strict=True)]) > 0.6
        for column in columns
    ]
    tagged = [_share([bool(_TAG.fullmatch(cell)) for cell in column]) > 0.9 for column in columns]
    # A column may repeat the word, as it is or in small letters.
    lemmas = [at for at in range(form + 1, width) if alike[at] and not tagged[at]]
    lowered = [word.lower() for word in words]
    lemmas.sort(key=lambda at: [cell.lower() for cell in columns[at]] == lowered)
    tags = (at for at in range(form + 1, width) if tagged[at] and len(set(columns[at])) > 1)
    return _Columns(form, next(iter(lemmas), None), next(tags, None), width)


def can_read(file: InputFile) -> bool:
    return _columns(file) is not None


def _text(file: InputFile, columns: _Columns, lines: Iterable[tuple[int, str]]) -> Iterator[str]:
    form, lemma, tag, width = columns
    covered = 0  # The words that a line such as `1-2 du` has already spelled.
    for number, line in lines:
        bare = line.strip()
        if not bare or _ASIDE.fullmatch(bare) or (form and bare[0] == "#"):
            covered = 0
            yield "\n" if not bare or _BOUNDARY.match(bare) else SOFT_LINE_END
            continue
        cells = list(map(unescaped, _cells(bare)))
        if not form and "\t" not in bare and len(cells) > width:  # Prose, past the sample.
            yield f"\r{bare}\n" if _is_prose(bare, width) else own_tokens(cells) + SOFT_LINE_END
            continue
        if form and not (len(cells) > form and _NUMBER.fullmatch(cells[0])):
            raise SpembedError(
                f"{file.name}, line {number}: {shown(bare)} is not a token's number and form, "
                "as the other lines are. Mend it, or start it with `# `."
            )
        if form and ("." in cells[0] or ("-" not in cells[0] and int(cells[0]) <= covered)):
            yield SOFT_LINE_END
            continue
        covered = int(cells[0].partition("-")[2] or 0) if form else 0
        if lemma and lemma < len(cells) and cells[lemma] not in _NO_LEMMA:
            head = (
                cells[lemma]
                if _WORD_CLASS.search(cells[form])
                else _WORD_CLASS.sub("", cells[lemma])
            )
            file.lemmas[cells[form], head] += 1
        mark = file.tags.mark(cells[tag].strip("_")) if tag and tag < len(cells) else ""
        yield own_tokens([cells[form]]) + mark + ("\n" if "SENT" in cells[1:] else SOFT_LINE_END)


def read(file: InputFile) -> Iterator[Document]:
    text_of = partial(_text, file, _columns(file) or _Columns(0, None, None, 1))
    return split_documents(record_lines(file), text_of, file.account)
