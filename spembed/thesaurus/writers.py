"""The files that people and search engines read."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from spembed.errors import SpembedError, shown, unknown_choice
from spembed.options import PathLike
from spembed.progress import log
from spembed.storage.gate import Output
from spembed.storage.tables import as_text_cell
from spembed.thesaurus.entries import Entry, Thesaurus

# Lucene's English analyser removes these, and then refuses a rule that has one.
_STOP_LIST = """a an and are as at be but by for if in into is it no not of on or such that the
their then there these they this to was will with"""
_STOP_WORDS = frozenset(_STOP_LIST.split())
# About what Lucene's standard tokeniser keeps together.
_ENGINE_TOKEN = re.compile(
    r"(?:[^\s!-/:-@\[-^`{-~‐-‧]|(?<=[^\W\d])[.'’](?=[^\W\d])|(?<=\d)[.,](?=\d))+"
)
_LONGEST_TERM = 255


def _engine_tokens(term: str) -> list[str]:
    """Empty where an engine would refuse the term, or take it for another, as `c++` for `c`."""
    tokens = _ENGINE_TOKEN.findall(term)
    is_whole = (
        not re.search(r"[^\s/.,'’‐-―-]", _ENGINE_TOKEN.sub("", term)) and len(term) < _LONGEST_TERM
    )
    words = {token.lower().removesuffix("'s") for token in tokens}
    is_kept = _STOP_WORDS.isdisjoint(words) and all(any(map(str.isalnum, word)) for word in words)
    return tokens if is_whole and is_kept else []


def _rules(thesaurus: Thesaurus, *, cut: bool) -> dict[str, dict[str, float | None]]:
    """Each typed form's expansions and their weights. With `cut`, terms are cut as a query is."""
    rules: dict[str, dict[str, float | None]] = {}
    dropped, as_tokens = 0, cache(lambda term: " ".join(_engine_tokens(term)))
    for word, entries in thesaurus.items():
        for entry in entries:
            dropped += not (as_tokens(word) and as_tokens(entry.word))
            for pair in ((word, entry.word), *entry.forms):
                left, right = tokens = list(map(as_tokens, pair))
                if left and right and left != right:
                    typed, added = tokens if cut else pair
                    rules.setdefault(typed, {}).setdefault(added, entry.weight)
    if dropped:
        log.info(
            "Left out %d entries with a stop word or a symbol, which an engine's analyser would "
            "refuse or change. The formats tsv and json keep them.",
            dropped,
        )
    return rules


def _is_weighted(thesaurus: Thesaurus) -> bool:
    return any(entry.weight is not None for entries in thesaurus.values() for entry in entries)


def _term(word: str) -> str:
    return re.sub(r"[\\,#=>]", r"\\\g<0>", " ".join(word.split()))


def _solr(thesaurus: Thesaurus) -> Iterator[str]:
    for word, added in _rules(thesaurus, cut=_is_weighted(thesaurus)).items():
        terms = (_term(other) + (f"|{w:g}" if w and w < 1 else "") for other, w in added.items())
        # The word is repeated on the right, or the rule would replace it.
        yield f"{_term(word)} => {', '.join([_term(word), *terms])}\n"


def _elasticsearch(thesaurus: Thesaurus) -> Iterator[str]:
    """It takes no weights. These rules serve a second clause, which has a low boost of its own."""
    if _is_weighted(thesaurus):
        log.info(
            "Elasticsearch takes no weights. Use this file in a second clause with a low boost, "
            "as the search guide shows, or use --format querqy."
        )
    for word, added in _rules(thesaurus, cut=False).items():
        yield f"{_term(word)} => {', '.join(map(_term, [word, *added]))}\n"


def _querqy(thesaurus: Thesaurus) -> Iterator[str]:
    for word, added in _rules(thesaurus, cut=True).items():
        lines = (f"  SYNONYM({weight or 1:g}): {other}\n" for other, weight in added.items())
        yield f"{word} =>\n{''.join(lines)}\n"


def _tsv(thesaurus: Thesaurus) -> Iterator[str]:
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
    marks = {"weight": entry.weight, "ambiguous": entry.ambiguous}
    return described | {name: value for name, value in marks.items() if value}


def _json(thesaurus: Thesaurus) -> Iterator[str]:
    entries = {word: list(map(described_entry, found)) for word, found in thesaurus.items()}
    yield json.dumps(entries, ensure_ascii=False, indent=1) + "\n"


_WRITERS: dict[str, Callable[[Thesaurus], Iterator[str]]] = {
    "solr": _solr,
    "elasticsearch": _elasticsearch,
    "opensearch": _elasticsearch,
    "querqy": _querqy,
    "tsv": _tsv,
    "json": _json,
}


def thesaurus_format(path: Path, format: str | None) -> str:
    chosen = format or {".tsv": "tsv", ".json": "json"}.get(path.suffix.lower(), "solr")
    if chosen not in _WRITERS:
        raise unknown_choice("format", chosen, _WRITERS)
    return chosen


def write_thesaurus(
    thesaurus: Thesaurus, path: PathLike, format: str | None = None, *, force: bool = False
) -> None:
    """Write what `Vectors.thesaurus` returned to a file.

    Args:
        thesaurus: The entries of each headword.
        path: The file to write.
        format: solr, elasticsearch, opensearch, querqy, tsv or json; by default as the suffix says.
        force: Replace the file even if it was an input or is a review file.
    """
    writer = _WRITERS[thesaurus_format(Path(path), format)]
    for entry in (e for entries in thesaurus.values() for e in entries if type(e) is not Entry):
        raise SpembedError(f"{shown(entry)} is no entry. Give `spembed.Entry(word, score)`.")
    Output(Path(path), "thesaurus", force).write_text(writer(thesaurus))
