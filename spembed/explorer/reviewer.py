"""The review as the page works through it: a queue, decisions, and the resulting files."""

import io
import zipfile
from collections import Counter
from pathlib import Path
from threading import Lock

from spembed.counting.terms.finding import MOST_TAKEN, SURE, Term
from spembed.embedding.terms import table_of
from spembed.explorer.content import Item
from spembed.runner import Runner
from spembed.thesaurus.entries import Thesaurus, ThesaurusOptions
from spembed.thesaurus.review import ACCEPT, KEPT, LEFT_OUT, REJECT, Pair
from spembed.thesaurus.reviewing import (
    TERM,
    TERM_ENTRY,
    Decisions,
    PairKeys,
    decided,
    open_review,
)
from spembed.thesaurus.variants import Variants
from spembed.thesaurus.writers import thesaurus_files

BATCH = 30
Proposals = dict[Pair, dict[str, str]]


def term_proposals(terms: list[Term]) -> Proposals:
    """Return a review row for each term.

    Undecided, a term is kept if `--terms auto` would take it.
    """
    return {
        (one.term, TERM_ENTRY): {
            "kind": TERM,
            "if_undecided": KEPT if at < MOST_TAKEN and one.score >= SURE else LEFT_OUT,
            "confidence": f"{one.score:.2f}",
            "word_count": str(one.count),
        }
        for at, one in enumerate(terms)
    }


class Reviewer:
    def __init__(self, variants: Variants, path: Path) -> None:
        self._variants, self._keys, self._lock = variants, PairKeys(variants.model), Lock()
        self._file = open_review(variants.model, path)

    def warm(self) -> None:
        """Do now what would make the first decision in a large file slow."""
        with self._lock:
            review = self._file.read()
            review.as_bytes()
            list(map(self._keys, review.rows))

    def _taken(self) -> dict[Pair, str]:
        with self._lock:
            return {p: row["decision"] for p, row in self._file.read().decided_rows().items()}

    def decisions_on(self, word: str, others: list[str]) -> dict[str, str]:
        """Return the decisions that cover a word's entries: those named, and any in the file."""
        taken, fold = self._taken(), self._file.fold
        listed = [pair[1 - side] for pair in taken for side in (0, 1) if pair[side] == fold(word)]
        decisions = Decisions(taken, self._keys)
        found = {other: decisions.on(fold(word), fold(other)) for other in [*listed, *others]}
        return {other: decision for other, decision in found.items() if decision}

    def decide(self, word: str, entry: str, decision: str, kind: str) -> None:
        """Decide the file's rows for the pair, in either direction and any form, or add one."""
        with self._lock:
            key = self._keys((self._file.fold(word), self._file.fold(entry)))
            rows = [pair for pair in self._file.read().rows if self._keys(pair) == key]
            for pair in rows or [(word, entry)]:
                self._file.decide(*pair, decision, kind)

    def queue(self, proposed: Proposals, kind: str, fate: str, holding: str, skip: int) -> Item:
        """Return the first undecided pairs that pass the filters, and how many there are."""
        seen, waiting, wanted = set(map(self._keys, self._taken())), [], self._file.fold(holding)
        done = len(seen.intersection(map(self._keys, proposed)))
        for pair, row in proposed.items():
            if self._keys(pair) not in seen:
                seen.add(self._keys(pair))
                waiting.append({"word": pair[0], "entry": pair[1], **row})
        passing = [
            item
            for item in waiting
            if kind in ("", item["kind"]) and fate in ("", item["if_undecided"])
            and wanted in f"{item['word']} {item['entry']}"
        ]  # fmt: skip
        kinds = Counter(item["kind"] for item in waiting)
        return {
            "items": passing[skip : skip + BATCH],
            "left": len(passing),
            "decided": done,
            "kinds": kinds,
        }

    def rules(self, found: Thesaurus, format: str) -> tuple[str, bytes]:
        """Return the name and content of the engine's file, or of an archive of several."""
        with self._lock:
            rows = self._file.read().decided_rows()
        final = decided(self._variants, found, rows, ThesaurusOptions(), Runner.create())
        files = [
            "".join(part).encode("utf-8", "replace")
            for part in thesaurus_files(final, format, found.language)
        ]
        if len(files) == 1:
            return f"synonyms.{format if format in ('tsv', 'json') else 'txt'}", files[0]
        with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for number, file in enumerate(files, 1):
                archive.writestr(f"synonyms{f'-{number}' * (number > 1)}.txt", file)
        return "synonyms.zip", content.getvalue()

    def terms(self, terms: list[Term]) -> tuple[str, bytes]:
        taken, proposed = self._taken(), term_proposals(terms)
        kept = [
            one
            for one, (pair, row) in zip(terms, proposed.items(), strict=False)
            if taken.get(pair, ACCEPT if row["if_undecided"] == KEPT else REJECT) == ACCEPT
        ]
        return "terms.tsv", "".join(table_of(kept, is_csv=False)).encode("utf-8", "replace")
