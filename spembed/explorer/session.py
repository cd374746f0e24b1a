"""What the server holds: the model as it now is, what was worked out from it, and its review."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any, Literal

from spembed.analysis.change import changes
from spembed.analysis.concordance import Line, UseOptions, collocates, concordance
from spembed.analysis.indexed_text import IndexedText
from spembed.counting.terms.finding import Term
from spembed.embedding.terms import terms_of_model
from spembed.errors import SpembedError
from spembed.explorer.content import NEIGHBOURS, EntryWriter, Item
from spembed.explorer.overview import file_name, findings, summary
from spembed.explorer.reviewer import Proposals, Reviewer, term_proposals
from spembed.explorer.sense_files import SenseFiles, version_of
from spembed.explorer.slow import SlowAnswers
from spembed.model.listing import similar_words
from spembed.model.model import Model, open_model
from spembed.model.oov.correction import INFLECTION, MISSPELLING
from spembed.runner import Runner
from spembed.senses.entry import entry_of, written
from spembed.senses.filtering import OneSense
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


@dataclass(frozen=True)
class Files:
    """Where a person's decisions and senses go, and the queries that the review is for."""

    review: Path
    senses: Path
    queries: dict[str, int] | None = None


@dataclass(frozen=True)
class SenseChoice:
    """One of the senses that the page shows for a word, if `sense` is not empty."""

    sense: str = ""
    recipe: Literal["default", "mixture"] = "mixture"


class View:
    """One state of a model. A request is answered from a single view.

    A method that is not `patient` raises Pending while its answer is being worked out.
    """

    def __init__(self, model: Model, files: Files) -> None:
        self.model, self._entry_writer, self._files = model, EntryWriter(model), files
        self.vectors, self._variants = Vectors(model), Variants(model)
        self.reviewer, self._slow = Reviewer(self._variants, files.review), SlowAnswers()
        self._senses = SenseFiles(files.senses, self._slow)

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

    def entry(self, word: str, choice: SenseChoice, *, infer: bool, if_sure: bool) -> Item:
        model, inference = self.model, None
        if word not in self.vectors and (
            infer or (if_sure and is_surely_inferred(self.vectors, word))
        ):
            inference = self.vectors.inference(word)
            if if_sure and inference and inference.basis in (MISSPELLING, INFLECTION):
                word = inference.known[0]
        scores = self.vectors.most_similar(word, topn=None, infer=True if inference else None)
        inference, row = inference or self.vectors.inference(word), model.lookup.find(word)
        similar, nearest = (
            similar_words(
                model, scores.copy(), [word], NEIGHBOURS, is_one_word=True, unfiltered=way
            )
            for way in (False, True)
        )
        others, head = (
            [w for w, _ in nearest if w not in dict(similar)],
            word if row is None else model.words[row],
        )
        if one := self._sense(word, choice, patient=True):
            similar, others = one.similar(word, NEIGHBOURS), []
        entry = self._entry_writer.entries({head: similar}, SENTENCES)[0]
        if one:
            own = dict(one.opposites(word, NEIGHBOURS, unfiltered=False))
            entry["opposites"] = [item for item in entry["opposites"] if item["word"] in own]
        if inference:
            entry |= {"basis": inference.basis, "weak": inference.weak, "note": str(inference)}
        return entry | {
            "other_classes": others,
            "see_also": [] if row is None else model.see_also(row),
        }

    def occurs(self, query: str) -> bool:
        """Return whether the text has a query, or the model a variant of it."""
        with suppress(SpembedError):
            return len(self._text(patient=True).find(query).positions) > 0
        return not self.model.require_saved("A page").has_text and bool(
            self.variants(query, patient=True)
        )

    def explanation(self, first: str, second: str, *, infer: bool, marked: bool) -> Item:
        explained = self.vectors.explain(first, second, 2, infer=infer or None)
        found = without_folders(asdict(explained))
        if marked:
            found["notes"] = list(map(str, explained.inferences))
            found["alike"] = second in self.vectors and explained.words[1] in dict(
                self.vectors.most_similar(
                    first, topn=3 * NEIGHBOURS, infer=infer or None, unfiltered=True
                )
            )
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

    def _sense(self, word: str, choice: SenseChoice, *, patient: bool) -> OneSense | None:
        if not choice.sense:
            return None
        senses = self._senses.of(self._text(patient=patient), word, choice.recipe, patient=patient)
        return OneSense(self.model, word, (senses, choice.sense))

    def uses(self, word: str, asked: UseOptions, choice: SenseChoice, *, patient: bool) -> Item:
        text, one = self._text(patient=patient), self._sense(word, choice, patient=patient)

        def find() -> Item:
            found = concordance(
                text, word, asked, one.narrowing(text, sure=asked.good) if one else None
            )
            groups = _plain(found.groups)
            for group in groups if "file" in (asked.by or "").split(",") else ():
                group["values"] = list(map(file_name, group["values"]))
                group["value"] = " / ".join(group["values"])
            return {"count": found.count, "uses": _plain(found), "groups": groups}

        doing = "Counting its uses" if asked.by else "Finding its uses"
        return self._slow.get(doing, find, word, asked, one and one.identity, patient=patient)

    def marked(self, found: Item, other: str) -> Item:
        """Return uses with each side in pieces, of which every second is another word."""
        mark = self._entry_writer.marked
        uses = [
            use | {"pieces": [mark(use[side], [other]) for side in ("before", "after")]}
            for use in found["uses"]
        ]
        return found | {"uses": uses}

    def collocates(self, word: str, top: int, choice: SenseChoice, *, patient: bool) -> list[Item]:
        text, one = self._text(patient=patient), self._sense(word, choice, patient=patient)

        def find() -> list[Item]:
            return _plain(
                collocates(
                    text, word, top, None, None, one.narrowing(text, sure=True) if one else None
                )
            )

        return self._slow.get(
            "Finding its collocates", find, word, top, one and one.identity, patient=patient
        )

    def find(self, text: str, top: int, where: str, *, patient: bool) -> list[Item]:
        def search() -> list[Item]:
            return _plain(self.vectors.find(text, top, where=where or None))

        return self._slow.get("Reading the sentences", search, text, top, where, patient=patient)

    def changes(
        self, first: str, second: str, top: int, control: str, *, patient: bool
    ) -> list[Item]:
        text = self._text(patient=patient)

        def compare() -> list[Item]:
            return _plain(changes(text, [first, second], None, top, None, control or None))

        doing = "Comparing every word in the two parts"
        return self._slow.get(doing, compare, first, second, top, control, patient=patient)

    def senses(self, word: str, recipe: str, *, patient: bool) -> Item:
        text = self._text(patient=patient)
        found, path = (
            self._senses.of(text, word, recipe, patient=patient),
            self._senses.path_of(text, word),
        )
        listed = [
            row | {"label": one.label}
            for row, one in zip(_plain(found.senses), found.senses, strict=True)
        ]
        saved = f"{path.parent.name}/{path.name}" if path.exists() else None
        return {"senses": listed, "version": version_of(found), "saved": saved}

    def edit_senses(self, word: str, **change: Any) -> None:
        self._senses.edit(self._text(patient=True), word, **change)

    def dictionary_entry(self, word: str, recipe: str, format: str, *, patient: bool) -> str:
        text = self._text(patient=patient)
        senses = self._senses.of(text, word, recipe, patient=patient)

        def write() -> str:
            return written(entry_of(text, word, senses), format).decode()

        return self._slow.get(
            "Writing the entry", write, word, version_of(senses), format, patient=patient
        )

    def thesaurus(self, *, patient: bool) -> tuple[Thesaurus, Proposals]:
        if self.model.require_saved("A page").record.has_variants:
            self.variants("", patient=patient)

        def gather() -> tuple[Thesaurus, Proposals]:
            found = compile_thesaurus(
                self._variants, ThesaurusOptions(self._files.queries), Runner.create()
            )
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
        lines: list[Line] = concordance(text, term, UseOptions(top=1))
        return "".join(line.before + line.word + line.after for line in lines)

    def queue(self, kind: str, fate: str, holding: str, skip: int, *, patient: bool) -> Item:
        if kind != TERM:
            found = self.reviewer.queue(
                self.thesaurus(patient=patient)[1], kind, fate, holding, skip
            )
            for item in found["items"]:
                item["rules"] = self.reviewer.rules_of(item["word"], item["entry"], item["kind"])
            return self._with_pieces(found)
        found = self.reviewer.queue(
            term_proposals(self.terms(patient=patient)), kind, fate, holding, skip
        )
        for item in found["items"]:
            with suppress(SpembedError):
                item["word_sentence"] = self._sentence(self._text(patient=True), item["word"])
        return self._with_pieces(found)

    def _with_pieces(self, queue: Item) -> Item:
        for item in queue["items"]:
            quoted = (
                (item.get("word_sentence"), item["word"]),
                (item.get("evidence"), item["entry"]),
            )
            item["pieces"] = [
                self._entry_writer.marked(text, [word]) for text, word in quoted if text
            ]
        return queue


class Session:
    def __init__(
        self, locate: Callable[[], Path], files: Files, workspace: Path | None = None
    ) -> None:
        self._locate, self._workspace, self.files = locate, workspace, files
        self._opening = Lock()
        self._state, self._view = self._now(), View(open_model(locate(), workspace), files)

    def _now(self) -> tuple[Path, int, int]:
        status = ((path := self._locate()) / MODEL_RECORD).stat()
        return path, status.st_ino, status.st_mtime_ns

    @property
    def view(self) -> View:
        """The model as last built. While that cannot be opened, the one before answers."""
        with self._opening, suppress(SpembedError, OSError):
            if (state := self._now()) != self._state:
                view = View(open_model(state[0], self._workspace), self.files)
                self._state, self._view = state, view
        return self._view
