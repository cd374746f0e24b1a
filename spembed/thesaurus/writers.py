"""The files that people and search engines read."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain, combinations
from pathlib import Path

from spembed.errors import SpembedError, shown, unknown_choice
from spembed.options import PathLike
from spembed.patterns.languages import load_language
from spembed.progress import log
from spembed.storage.gate import Output
from spembed.storage.tables import as_text_cell
from spembed.storage.targets import is_stream
from spembed.text.analysers import stems_of, stop_words
from spembed.thesaurus.entries import ABBREVIATION, SPELLING, Entries, Entry, Thesaurus
from spembed.thesaurus.shipped import note_shipped

# About what Lucene's standard tokeniser keeps together, and the kinds of character that it keeps.
_ENGINE_TOKEN = re.compile(r"(?:[^\s/.,'’‐-―-]|(?<=[^\W\d])[.'’](?=[^\W\d])|(?<=\d)[.,](?=\d))+")
_IN_A_TOKEN = "L", "M", "Nd", "Nl", "Pc", "Cf"
_LONGEST_TERM = 255
# ZooKeeper takes a file of under 1 MiB, and Elasticsearch's synonyms API so many rules to a set.
MOST_BYTES, MOST_RULES = 1_000_000, 10_000

# Each typed form's expansions, with their weights.
Rules = dict[str, dict[str, float | None]]


@lru_cache(1 << 16)
def _engine_tokens(term: str, language: str) -> list[str]:
    """Return a term's tokens, or none if an engine would refuse it or take it for another, as `c++`
    for `c`.
    """
    tokens = _ENGINE_TOKEN.findall(term)
    is_whole = len(term) < _LONGEST_TERM and all(
        mark in ".,'’" or unicodedata.category(mark).startswith(_IN_A_TOKEN)
        for mark in "".join(tokens)
    )
    words = {token.lower().removesuffix("'s") for token in tokens}
    words |= {word.rpartition("'")[2] for word in words if language != "en"}
    is_kept = stop_words(language).isdisjoint(words)
    return tokens if is_whole and is_kept and all(any(map(str.isalnum, w)) for w in words) else []


def _report_left_out(pairs: list[tuple[str, Entry]]) -> None:
    reason = "a stop word or a symbol, which an engine's analyser would refuse or change"
    if pairs:
        log.info(
            "Left out %d entries with %s. The formats tsv and json keep them.", len(pairs), reason
        )
    if accepted := [f"{w} → {e.word}" for w, e in pairs if e.confirmed_by == "review"]:
        log.warning("These accepted entries are left out, for %s: %s.", reason, "; ".join(accepted))


def is_writable(pair: tuple[str, str], language: str) -> bool:
    """Return whether an engine takes both words of a pair as they are."""
    return all(_engine_tokens(word, language) for word in pair)


def rules_of(word: str, entry: Entry, language: str) -> list[tuple[str, str]]:
    """Return each typed form with the word that an entry adds to it. An engine may take none."""

    def is_taken(pair: tuple[str, str]) -> bool:
        left, right = (_engine_tokens(one, language) for one in pair)
        return bool(left and right and left != right)

    is_whole = is_writable((word, entry.word), language)
    return list(filter(is_taken, [(word, entry.word), *entry.forms])) if is_whole else []


def _rules(thesaurus: Entries, language: str, *, cut: bool, as_typed: bool = False) -> Rules:
    """Return each typed form's expansions.

    With `cut`, terms are cut as a query is. With `as_typed`, a rule fires on the whole too.
    """
    rules: Rules = {}
    left_out = []
    for word, entries in thesaurus.items():
        for entry in entries:
            if not is_writable((word, entry.word), language):
                left_out.append((word, entry))
            for pair in rules_of(word, entry, language):
                typed, added = (
                    (" ".join(_engine_tokens(w, language)) for w in pair) if cut else pair
                )
                for way in dict.fromkeys([typed, *pair[:as_typed]]):
                    rules.setdefault(way, {}).setdefault(added, entry.weight)
    _report_left_out(left_out)
    return rules


def _guarded(thesaurus: Entries, language: str, *, cut: bool) -> Rules:
    """Return the rules, each followed by one that leaves alone the terms that hold its word.

    An engine takes the longest rule that fits, so `hard drive` is then not a difficult drive.
    """
    rules, holders = _rules(thesaurus, language, cut=cut), defaultdict[str, list[str]](list)
    for term in () if _is_weighted(thesaurus) else getattr(thesaurus, "terms", ()):
        stems = stems_of(_engine_tokens(term, language), language)
        for start, stop in combinations(range(len(stems) + 1), 2):
            holders[" ".join(stems[start:stop])] += [term] * (stop - start < len(stems))
    synonyms = {
        typed
        for word, entries in thesaurus.items()
        for entry in entries
        for typed, _ in rules_of(word, entry, language)
        * (entry.kind not in (ABBREVIATION, SPELLING))
    }
    guarded: Rules = {}
    for typed, added in rules.items():
        guarded[typed] = added
        if holders and typed in synonyms:
            terms = holders[" ".join(stems_of(_engine_tokens(typed, language), language))]
            guarded |= {term: {} for term in terms if term not in rules}
    return guarded


def _is_weighted(thesaurus: Entries) -> bool:
    return any(entry.weight is not None for entries in thesaurus.values() for entry in entries)


def _term(word: str) -> str:
    return re.sub(r"[\\,#=>]", r"\\\g<0>", " ".join(word.split()))


def _solr(thesaurus: Entries, language: str) -> Iterator[str]:
    for word, added in _guarded(thesaurus, language, cut=_is_weighted(thesaurus)).items():
        terms = (_term(other) + (f"|{w:g}" if w and w < 1 else "") for other, w in added.items())
        # The word is repeated on the right, or the rule would replace it.
        yield f"{_term(word)} => {', '.join([_term(word), *terms])}\n"


def _elasticsearch(thesaurus: Entries, language: str) -> Iterator[str]:
    """Yield rules without weights, for a second clause that has a low boost of its own."""
    if _is_weighted(thesaurus):
        log.info(
            "Elasticsearch takes no weights. Use this file in a second clause with a low boost, "
            "as the search guide shows, or use --format querqy."
        )
    for word, added in _guarded(thesaurus, language, cut=False).items():
        yield f"{_term(word)} => {', '.join(map(_term, [word, *added]))}\n"


def _querqy(thesaurus: Entries, language: str) -> Iterator[str]:
    """Yield rules for Querqy, which splits a query only at spaces."""
    for word, added in _rules(thesaurus, language, cut=True, as_typed=True).items():
        lines = (f"  SYNONYM({weight or 1:g}): {other}\n" for other, weight in added.items())
        yield f"{word} =>\n{''.join(lines)}\n"


def _tsv(thesaurus: Entries, language: str) -> Iterator[str]:
    weighted = _is_weighted(thesaurus)
    yield "word\tsynonym\tscore" + "\tweight" * weighted + "\n"
    for word, entries in thesaurus.items():
        for entry in entries:
            cells = as_text_cell(word), as_text_cell(entry.word), entry.score, entry.weight or 1
            yield "\t".join(map(str, cells[: 3 + weighted])) + "\n"


def described_entry(entry: Entry) -> dict[str, object]:
    confidence = entry.confidence and round(entry.confidence, 4)
    described = {
        "word": entry.word,
        "score": entry.score,
        "kind": entry.kind,
        "confidence": confidence,
    }
    marks = {
        "weight": entry.weight,
        "ambiguous": entry.ambiguous,
        "confirmed_by": entry.confirmed_by,
    }
    return described | {name: value for name, value in marks.items() if value}


def _json(thesaurus: Entries, language: str) -> Iterator[str]:
    entries = {word: list(map(described_entry, found)) for word, found in thesaurus.items()}
    yield json.dumps(entries, ensure_ascii=False, indent=1) + "\n"


_WRITERS: dict[str, Callable[[Entries, str], Iterator[str]]] = {
    "solr": _solr,
    "elasticsearch": _elasticsearch,
    "opensearch": _elasticsearch,
    "querqy": _querqy,
    "tsv": _tsv,
    "json": _json,
}
_BY_SUFFIX = {".tsv": "tsv", ".json": "json"}


def thesaurus_format(output: Output, format: str | None) -> str:
    """Return the format that was named, or else the one that the file's suffix stands for."""
    suffix = output.path.suffix.lower()
    if format is None:
        output.check_suffix(suffix, _BY_SUFFIX, f"Give a --format: {', '.join(_WRITERS)}.")
    return _known(format or _BY_SUFFIX.get(suffix, "solr"))


def _known(format: str) -> str:
    if format not in _WRITERS:
        raise unknown_choice("format", format, _WRITERS)
    return format


def _parts(rules: Iterator[str]) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    size = 0
    for rule in rules:
        if (size := size + len(rule.encode())) > MOST_BYTES or len(parts[-1]) == MOST_RULES:
            parts.append([])
            size = len(rule.encode())
        parts[-1].append(rule)
    return parts


def _numbered(first: Path, number: int) -> Path:
    return first.with_stem(f"{first.stem}-{number}")


def thesaurus_files(thesaurus: Entries, format: str, language: str) -> list[list[str]]:
    """Return the rules of each file that an engine needs for a thesaurus."""
    rules = _WRITERS[_known(format)](thesaurus, language)
    return [list(rules)] if format in ("tsv", "json") else _parts(rules)


def write_thesaurus(
    thesaurus: Entries,
    path: PathLike,
    format: str | None = None,
    *,
    language: str | None = None,
    force: bool = False,
) -> list[Path]:
    """Write a thesaurus for people or for a search engine, and return the files written.

    Parameters
    ----------
    thesaurus
        What `Vectors.thesaurus` returned, or any dictionary of lists of `Entry`.
    path
        The file to write.
    format
        solr, elasticsearch, opensearch, querqy, tsv or json. By default it follows the suffix.
    language
        That of the engine's analyser. By default it is the model's, or else English.
    force
        Whether to replace a file that is not spembed's own, untouched thesaurus.

    Returns
    -------
    list of pathlib.Path
        The files. Rules past an engine's limits, 1 MB or 10,000, go on in `NAME-2.txt` and so on.

    Examples
    --------
    >>> spembed.write_thesaurus({"sofa": [spembed.Entry("couch", 0.9)]}, "synonyms.txt")[0].name
    'synonyms.txt'
    """
    output = Output(Path(path), "thesaurus", force)
    first, format = output.path, thesaurus_format(output, format)
    for entry in (e for entries in thesaurus.values() for e in entries if type(e) is not Entry):
        raise SpembedError(f"{shown(entry)} is no entry. Give `spembed.Entry(word, score)`.")
    code = load_language(language or getattr(thesaurus, "language", "en")).code
    parts = thesaurus_files(thesaurus, format, code)
    parts = [list(chain(*parts))] if is_stream(first) else parts
    paths = [first, *(_numbered(first, n + 1) for n in range(1, len(parts)))]
    with output.open_all(paths) as streams:
        for out, part in zip(streams, parts, strict=True):
            out.writelines(rule.encode("utf-8", "replace") for rule in part)
    if isinstance(thesaurus, Thesaurus):
        note_shipped(thesaurus, first)
    if not is_stream(first) and (stray := _numbered(first, len(paths) + 1)).exists():
        log.warning("%s is no part of this thesaurus. If it has old rules, delete it.", stray)
    if len(paths) > 1:
        log.info(
            "The rules are past what an engine takes in one file, so they are in %s, the most "
            "useful first. Load them all, or only the first.",
            ", ".join(map(str, paths)),
        )
    return paths
