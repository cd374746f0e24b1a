"""Synonym lists without opposites, and the files that search engines read."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeAlias

import numpy as np

from spembed.compute.runner import Runner, single_threaded_blas
from spembed.errors import SpembedError, shown, unknown_choice
from spembed.files.tables import as_text_cell
from spembed.files.targets import write_text
from spembed.linalg.nearest import nearest
from spembed.model.scorers import Model
from spembed.options import check_number
from spembed.progress import log

Thesaurus: TypeAlias = dict[str, list[tuple[str, float]]]

# Neighbours fetched beyond the cap, to stand in for the opposites among them.
_SPARE = 20


def _synonym_rows(
    model: Model, rows: list[int], threshold: float, top: int
) -> dict[int, dict[int, float]]:
    with single_threaded_blas():
        found = nearest(model.space, np.array(rows, int), top + _SPARE, Runner.create())
    lists = {}
    for row, near, scores in zip(rows, *found, strict=True):
        wanted = (near >= 0) & (scores >= threshold)
        if model.saved:
            wanted &= ~np.isin(near, model.related("opposites", row)[0])
        lists[row] = dict(zip(near[wanted][:top].tolist(), scores[wanted].tolist(), strict=False))
    return lists


def _headwords(model: Model, words: list[str] | None) -> dict[str, int]:
    if words is None:
        return {word: row for row, word in enumerate(model.words)}
    keep_case = model.saved is None or model.saved.record.keep_case
    # Lists that come from ratings mark the part of speech, as in sun-n.
    words = [word if model.has(word) else re.sub(r"(?<=\w)-[nvjar]$", "", word) for word in words]
    fold = model.lookup.habits.writing.fold_entry
    rows = {fold(word, keep_case=keep_case): model.lookup.find(word) for word in words}
    unknown = [shown(word) for word, row in rows.items() if row is None]
    listed = ", ".join(unknown[:10]) + (", …" if len(unknown) > 10 else "")
    if len(unknown) == len(rows):
        raise SpembedError(f"None of the listed words has a vector: {listed}. Check the list.")
    if unknown:
        log.warning("Left out %d listed word(s) without a vector: %s.", len(unknown), listed)
    return {word: row for word, row in rows.items() if row is not None}


def find_synonyms(
    model: Model, words: list[str] | None, threshold: float | None, top: int, mutual: bool
) -> Thesaurus:
    least = model.space.close_cosine if threshold is None else threshold
    least = check_number("threshold", least, 0, 1)
    top = check_number("top", top, 1, 1000, whole=True)
    headwords = _headwords(model, words)
    lists = _synonym_rows(model, sorted(set(headwords.values())), least, top)
    if mutual:
        others = {other for near in lists.values() for other in near} - lists.keys()
        lists |= _synonym_rows(model, sorted(others), least, top)
    thesaurus = {
        word: [
            (model.words[other], round(min(score, 1.0), 4))
            for other, score in lists[row].items()
            if not mutual or row in lists[other]
        ]
        for word, row in headwords.items()
    }
    return {word: synonyms for word, synonyms in thesaurus.items() if synonyms}


def _solr_term(word: str) -> str:
    return re.sub(r"[\\,#=>]", r"\\\g<0>", " ".join(word.split()))


def _solr(thesaurus: Thesaurus) -> Iterator[str]:
    for word, synonyms in thesaurus.items():
        # The word is repeated on the right, or the rule would replace it.
        terms = [_solr_term(term) for term in (word, *(synonym for synonym, _ in synonyms))]
        yield f"{terms[0]} => {', '.join(terms)}\n"


def _tsv(thesaurus: Thesaurus) -> Iterator[str]:
    yield "word\tsynonym\tscore\n"
    for word, synonyms in thesaurus.items():
        for synonym, score in synonyms:
            yield f"{as_text_cell(word)}\t{as_text_cell(synonym)}\t{score}\n"


def _json(thesaurus: Thesaurus) -> Iterator[str]:
    entries = {w: [{"word": s, "score": x} for s, x in found] for w, found in thesaurus.items()}
    yield json.dumps(entries, ensure_ascii=False, indent=1) + "\n"


_WRITERS: dict[str, Callable[[Thesaurus], Iterator[str]]] = {
    "solr": _solr,
    "elasticsearch": _solr,
    "tsv": _tsv,
    "json": _json,
}


def thesaurus_format(path: Path, format: str | None) -> str:
    chosen = format or {".tsv": "tsv", ".json": "json"}.get(path.suffix.lower(), "solr")
    if chosen not in _WRITERS:
        raise unknown_choice("format", chosen, _WRITERS)
    return chosen


def write_thesaurus(thesaurus: Thesaurus, path: str | Path, format: str | None = None) -> None:
    """Write `solr`, `elasticsearch`, `tsv` or `json`; by default as the file's suffix says."""
    write_text(Path(path), _WRITERS[thesaurus_format(Path(path), format)](thesaurus))
