"""The review as the page works through it: a queue, decisions, and the resulting files."""

import io
import zipfile
from collections import Counter
from functools import cached_property
from itertools import chain
from pathlib import Path
from threading import Lock

from spembed.counting.terms.finding import MOST_TAKEN, SURE, Term
from spembed.embedding.terms import table_of
from spembed.errors import StaleError
from spembed.explorer.content import Item
from spembed.runner import Runner
from spembed.thesaurus.compiling import ThesaurusCompiler
from spembed.thesaurus.entries import SYNONYM, Entry, Thesaurus, ThesaurusOptions
from spembed.thesaurus.review import ACCEPT, KEPT, LEFT_OUT, ONE_WAY, REJECT, Pair
from spembed.thesaurus.reviewing import (
    TERM,
    TERM_ENTRY,
    Decisions,
    PairKeys,
    decided,
    open_review,
)
from spembed.thesaurus.variants import Variants
from spembed.thesaurus.writers import is_writable, rules_of, thesaurus_files

BATCH, BACK = 30, "back"
_STATES = {ACCEPT: "accepted", REJECT: "rejected", "": "undecided"}
_STATES |= dict.fromkeys([ONE_WAY, BACK], "accepted one way")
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

    def _decision(self, taken: dict[Pair, str], pair: Pair) -> str:
        """Return the decision on a pair as a card has it, where `back` is the other way alone."""
        decisions, pair = (
            Decisions(taken, self._keys),
            (self._file.fold(pair[0]), self._file.fold(pair[1])),
        )
        ways = decisions.on(*pair), decisions.on(*pair[::-1])
        return {(ACCEPT, REJECT): ONE_WAY, (REJECT, ACCEPT): BACK}.get(ways, ways[0])

    def decide(self, word: str, entry: str, decision: str, kind: str, before: str | None) -> None:
        """Decide the file's rows for the pair, in either direction and any form, or add one.

        If the page has shown a decision `before`, that must still be the one.
        """
        with self._lock:
            review, asked = self._file.read(), (self._file.fold(word), self._file.fold(entry))
            rows = [pair for pair in review.rows if self._keys(pair) == self._keys(asked)]
            taken = {pair: one for pair in rows if (one := review.decision_on(pair))}
            if before is not None and (now := self._decision(taken, asked)) not in (
                before,
                decision,
            ):
                raise StaleError(
                    f"This pair was changed elsewhere, and is now {_STATES[now]}. Decide again "
                    "to change that."
                )
            if decision not in (ONE_WAY, BACK):
                for pair in rows or [(word, entry)]:
                    self._file.decide(*pair, decision, kind)
                return
            self._file.decide(
                *(kept := asked if decision == ONE_WAY else asked[::-1]), ONE_WAY, kind
            )
            for pair in taken.keys() - {kept}:
                self._file.decide(*pair, "", kind)

    def rules_of(self, word: str, entry: str, kind: str) -> list[list[Pair]]:
        """Return the rules that accepting a pair writes for an engine: one way, and back."""
        compiler, language = self._compiler, self._compiler.language.code
        return [
            rules_of(one, compiler.inflected(one, Entry(other, 1.0, kind)), language)
            for one, other in ((word, entry), (entry, word))
        ]

    @cached_property
    def _compiler(self) -> ThesaurusCompiler:
        return ThesaurusCompiler(self._variants, ThesaurusOptions(), Runner.create())

    def left_out(self) -> list[Pair]:
        """Return the accepted pairs that no engine's file can hold."""
        accepted = (p for p, one in self._taken().items() if one != REJECT and p[1] != TERM_ENTRY)
        return [pair for pair in accepted if not is_writable(pair, self._compiler.language.code)]

    def queue(self, proposed: Proposals, kind: str, fate: str, holding: str, skip: int) -> Item:
        """Return the first undecided pairs that pass the filters, and how many there are.

        A search by letters then lists the decided ones too.
        """
        taken, wanted, items = self._taken(), self._file.fold(holding), dict[object, Item]()
        added = {
            pair: {"kind": SYNONYM, "if_undecided": LEFT_OUT}
            for pair in taken
            if pair[1] != TERM_ENTRY and kind != TERM
        }
        done = set(map(self._keys, taken))
        for pair, row in chain(proposed.items(), added.items() if wanted else ()):
            items.setdefault(self._keys(pair), {"word": pair[0], "entry": pair[1], **row})
        passing = {
            key: item
            for key, item in items.items()
            if kind in ("", item["kind"]) and fate in ("", item["if_undecided"])
            and wanted in f"{item['word']} {item['entry']}" and (wanted or key not in done)
        }  # fmt: skip
        shown = sorted(passing, key=done.__contains__)[skip : skip + BATCH]
        for key, item in ((key, passing[key]) for key in shown):
            item["decision"] = (
                self._decision(taken, (item["word"], item["entry"])) if key in done else ""
            )
        return {
            "items": [passing[key] for key in shown],
            "left": len(passing.keys() - done),
            "decided": len(done.intersection(items)),
            "kinds": Counter(item["kind"] for key, item in items.items() if key not in done),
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
