"""What the server holds: the model as it now is, what was worked out from it, and its review."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

from spembed.analysis.change import changes
from spembed.analysis.concordance import Line, concordance
from spembed.analysis.indexed_text import IndexedText
from spembed.analysis.sketch import Sketcher
from spembed.counting.terms.finding import Term
from spembed.embedding.terms import terms_of_model
from spembed.errors import SpembedError
from spembed.explorer.content import NEIGHBOURS, EntryWriter, Item
from spembed.explorer.overview import file_name, findings, summary
from spembed.explorer.reviewer import Proposals, Reviewer, term_proposals
from spembed.explorer.slow import SlowAnswers
from spembed.model.model import Model, open_model
from spembed.model.oov.correction import INFLECTION, MISSPELLING
from spembed.runner import Runner
from spembed.senses.inducer import induce_aside
from spembed.storage.folders import MODEL_RECORD
from spembed.thesaurus.compiling import compile_thesaurus
from spembed.thesaurus.entries import Thesaurus, ThesaurusOptions
from spembed.thesaurus.reviewing import TERM, proposals
from spembed.thesaurus.variants import Variant, Variants
from spembed.vectors import Vectors, is_surely_inferred

SENTENCES, MOST_GROUPS, SHOWN_VALUES = 3, 30, 12


def without_folders(value: Any) -> Any:
    """Return plain data in which no `file` names its folders, since a page may be shared."""
    if isinstance(value, dict):
        return {k: file_name(v) if k == "file" else without_folders(v) for k, v in value.items()}
    return list(map(without_folders, value)) if isinstance(value, list | tuple) else value


def _plain(rows: Any) -> list[Item]:
    return without_folders(list(map(asdict, rows)))


class View:
    """One state of a model. A request is answered from a single view.

    A method that is not `patient` raises Pending while its answer is being worked out.
    """

    def __init__(self, model: Model, review: Path) -> None:
        self.model, self._entry_writer = model, EntryWriter(model)
        self.vectors, self._variants = Vectors(model), Variants(model)
        self.reviewer, self._slow = Reviewer(self._variants, review), SlowAnswers()

    @cached_property
    def summary(self) -> Item:
        has_text = self.model.require_saved("A page").has_text
        return summary(self.model, len(self.model.words)) | {
            "has_text": has_text,
            "senses": has_text,
        }

    def findings(self, *, patient: bool) -> Item:
        model = self.model
        return self._slow.get(
            "Scoring the model", lambda: findings(model, len(model.words)), patient=patient
        )

    def entry(self, word: str, *, infer: bool, if_sure: bool) -> Item:
        if if_sure and not infer and is_surely_inferred(self.vectors, word):
            sure, infer = self.vectors.inference(word), True
            if sure and sure.basis in (MISSPELLING, INFLECTION):
                word = sure.known[0]
        similar = self.vectors.most_similar(word, topn=NEIGHBOURS, infer=infer)
        row, inference = self.model.lookup.find(word), self.vectors.inference(word)
        head = word if row is None else self.model.words[row]
        marks = (
            {"basis": inference.basis, "weak": inference.weak, "note": str(inference)}
            if inference
            else {}
        )
        nearest = self.vectors.most_similar(word, topn=NEIGHBOURS, infer=infer, unfiltered=True)
        others = [other for other, _ in nearest if other not in dict(similar)]
        entry = self._entry_writer.entries({head: similar}, SENTENCES)[0]
        return entry | {"other_classes": others} | marks

    def explanation(self, first: str, second: str, *, infer: bool, marked: bool) -> Item:
        explained = self.vectors.explain(first, second, 2, infer=infer)
        found = without_folders(asdict(explained))
        if marked:
            found["notes"] = list(map(str, explained.inferences))
            for pattern in found["patterns"] + found["other_patterns"]:
                pattern["pieces"] = [
                    self._entry_writer.marked(text, found["words"]) for text in pattern["examples"]
                ]
        return found

    def _text(self, *, patient: bool) -> IndexedText:
        return self._slow.get("Opening the text", lambda: IndexedText(self.model), patient=patient)

    def _variants_by_word(self) -> dict[str, list[Variant]]:
        found: dict[str, list[Variant]] = {}
        for variant in self._variants.found:
            found.setdefault(variant.word, []).append(variant)
        return found

    def variants(self, word: str, *, patient: bool) -> list[Item]:
        found = self._slow.get("Reading the text", self._variants_by_word, patient=patient)
        return [
            {
                "word": variant.other,
                "kind": variant.kind,
                "confidence": round(variant.confidence, 2),
                "ambiguous": variant.ambiguous,
                "evidence": variant.evidence,
            }
            for variant in found.get(self.model.lookup.fold(word), [])
        ]

    def fields(self, *, patient: bool) -> Item:
        """Return the documents' fields, and the grouping that best shows a word's frequency."""
        fields = self._text(patient=patient).fields

        def describe() -> Item:
            values, usual = fields.described(MOST_GROUPS)
            shown = {
                name: list(
                    map(
                        file_name if name == "file" else str, seen[:: -(-len(seen) // SHOWN_VALUES)]
                    )
                )
                for name, seen in values.items()
            }
            return {"fields": shown, "by": usual}

        return self._slow.get("Reading the documents' fields", describe, patient=patient)

    def uses(
        self, word: str, other: str, top: int, good: bool, where: str, by: str, *, patient: bool
    ) -> Item:
        text = self._text(patient=patient)

        def find() -> Item:
            found = concordance(
                text, word, other or None, top, good=good, where=where or None, by=by or None
            )
            groups = [
                g | {"value": file_name(g["value"])} if by == "file" else g
                for g in _plain(found.groups)
            ]
            return {"count": found.count, "uses": _plain(found), "groups": groups}

        doing = "Counting its uses" if by else "Finding its uses"
        return self._slow.get(doing, find, word, other, top, good, where, by, patient=patient)

    def collocates(self, word: str, top: int, *, patient: bool) -> list[Item]:
        text = self._text(patient=patient)

        def find() -> list[Item]:
            return _plain(Sketcher(text).collocates(text.find(word), self.model.counts, top))

        return self._slow.get("Finding its collocates", find, word, top, patient=patient)

    def find(self, text: str, top: int, where: str, *, patient: bool) -> list[Item]:
        def search() -> list[Item]:
            return _plain(self.vectors.find(text, top, where=where or None))

        return self._slow.get("Reading the sentences", search, text, top, where, patient=patient)

    def changes(self, first: str, second: str, top: int, *, patient: bool) -> list[Item]:
        text = self._text(patient=patient)

        def compare() -> list[Item]:
            return _plain(changes(text, [first, second], None, top, None))

        return self._slow.get(
            "Comparing every word in the two parts", compare, first, second, top, patient=patient
        )

    def senses(self, word: str, recipe: str, *, patient: bool) -> list[Item]:
        text = self._text(patient=patient)

        def induce() -> list[Item]:
            return _plain(induce_aside(text, word, recipe).senses)

        doing = (
            "Sorting its uses"
            if recipe == "mixture"
            else "Asking the language model, for up to a minute"
        )
        return self._slow.get(doing, induce, word, patient=patient)

    def thesaurus(self, *, patient: bool) -> tuple[Thesaurus, Proposals]:
        if self.model.require_saved("A page").record.has_variants:
            self.variants("", patient=patient)

        def gather() -> tuple[Thesaurus, Proposals]:
            found = compile_thesaurus(self._variants, ThesaurusOptions(), Runner.create())
            return found, proposals(self._variants, found)

        return self._slow.get("Gathering the entries", gather, patient=patient)

    def terms(self, *, patient: bool) -> list[Term]:
        self._text(patient=patient)
        return self._slow.get(
            "Finding the terms",
            lambda: terms_of_model(self.model, Runner.create()),
            patient=patient,
        )

    def _sentence(self, text: IndexedText, term: str) -> str:
        lines: list[Line] = concordance(text, term, None, 1, good=False, where=None, by=None)
        return "".join(line.before + line.word + line.after for line in lines)

    def queue(self, kind: str, fate: str, holding: str, skip: int, *, patient: bool) -> Item:
        if kind != TERM:
            return self.reviewer.queue(
                self.thesaurus(patient=patient)[1], kind, fate, holding, skip
            )
        found = self.reviewer.queue(
            term_proposals(self.terms(patient=patient)), kind, fate, holding, skip
        )
        for item in found["items"]:
            with suppress(SpembedError):
                item["word_sentence"] = self._sentence(self._text(patient=True), item["word"])
        return found


class Session:
    def __init__(
        self, locate: Callable[[], Path], review: Path, workspace: Path | None = None
    ) -> None:
        self._locate, self._workspace, self.review_path = locate, workspace, review
        self._opening = Lock()
        self._state, self._view = self._now(), View(open_model(locate(), workspace), review)

    def _now(self) -> tuple[Path, int, int]:
        status = ((path := self._locate()) / MODEL_RECORD).stat()
        return path, status.st_ino, status.st_mtime_ns

    @property
    def view(self) -> View:
        """The model as last built. While that cannot be opened, the one before answers."""
        with self._opening, suppress(SpembedError, OSError):
            if (state := self._now()) != self._state:
                view = View(open_model(state[0], self._workspace), self.review_path)
                self._state, self._view = state, view
        return self._view
