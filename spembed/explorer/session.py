"""What the server holds: the model as it now is, and the review file."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from threading import Lock

from spembed.analysis.explain import explain
from spembed.errors import SpembedError
from spembed.explorer.content import NEIGHBOURS, EntryWriter, Item
from spembed.explorer.overview import file_name, overview
from spembed.model.queries import Similarities
from spembed.model.saved import NO_TEXT
from spembed.model.scorers import Model, open_model
from spembed.runner import Runner
from spembed.storage.folders import MODEL_RECORD
from spembed.thesaurus.reviewing import open_review
from spembed.thesaurus.variants import Variant, variants_of

SENTENCES, SENSE_USES = 3, 100


class View:
    """One state of a model. A request is answered from a single view."""

    def __init__(self, model: Model) -> None:
        self.model, self._entry_writer = model, EntryWriter(model)
        self._reading, self._inducing = Lock(), Lock()

    @cached_property
    def overview(self) -> Item:
        has_text = self.model.evidence("A page").has_text
        senses = has_text and all(map(find_spec, ("torch", "transformers")))
        return overview(self.model, len(self.model.words)) | {"senses": senses}

    def entry(self, word: str, *, infer: bool) -> Item:
        similar = Similarities(self.model).most_similar(word, topn=NEIGHBOURS, infer=infer)
        row = self.model.lookup.find(word)
        head = word if row is None else self.model.words[row]
        return self._entry_writer.entries({head: similar}, SENTENCES)[0]

    @cached_property
    def _variants(self) -> dict[str, list[Variant]]:
        found: dict[str, list[Variant]] = {}
        for variant in variants_of(self.model, Runner.create()).found:
            found.setdefault(variant.word, []).append(variant)
        return found

    def variants(self, word: str) -> list[Item]:
        with self._reading:
            found = self._variants.get(self.model.lookup.fold(word), [])
        return [
            {
                "word": variant.other,
                "kind": variant.kind,
                "confidence": round(variant.confidence, 2),
                "ambiguous": variant.ambiguous,
                "evidence": variant.evidence,
            }
            for variant in found
        ]

    def explanation(self, first: str, second: str, *, infer: bool) -> Item:
        found = asdict(explain(self.model, first, second, 2, infer=infer))
        for pattern in found["patterns"] + found["other_patterns"]:
            pattern["sources"] = [s | {"file": file_name(s["file"])} for s in pattern["sources"]]
        return found

    def senses(self, word: str) -> list[Item]:
        from spembed.senses.inducer import induce_aside
        from spembed.senses.uses import Use

        model, row = self.model, self.model.lookup.row(word)
        if not model.evidence("Senses").has_text:
            raise SpembedError(f"Senses come from sentences, and {model.name} {NO_TEXT}")
        with self._reading:
            forms = [form for form, _ in model.pooled_under(row)]
            quotes = variants_of(model, Runner.create()).text.uses(forms, SENSE_USES)
        uses = [Use(q.text[: q.start], q.text[q.start : q.end], q.text[q.end :]) for q in quotes]
        with self._inducing:
            found = induce_aside(model.words[row], model.evidence("Senses").record.language, uses)
        return list(map(asdict, found.senses))


class Session:
    def __init__(
        self, locate: Callable[[], Path], review: Path, workspace: Path | None = None
    ) -> None:
        self._locate, self._workspace, self.review_path = locate, workspace, review
        self._opening, self._reviewing = Lock(), Lock()
        self._state, self._view = self._now(), View(open_model(locate(), workspace))
        self._review = open_review(self._view.model, review)
        self._decisions: tuple[object, dict[str, dict[str, str]]] = None, {}

    def _now(self) -> tuple[Path, int, int]:
        status = ((path := self._locate()) / MODEL_RECORD).stat()
        return path, status.st_ino, status.st_mtime_ns

    @property
    def view(self) -> View:
        """The model as last built. While that cannot be opened, the one before answers."""
        with self._opening, suppress(SpembedError, OSError):
            if (state := self._now()) != self._state:
                self._state, self._view = state, View(open_model(state[0], self._workspace))
        return self._view

    def decisions(self) -> dict[str, dict[str, str]]:
        with self._reviewing:
            if (stamp := self._review.stamp) != self._decisions[0]:
                found: dict[str, dict[str, str]] = {}
                for (word, entry), row in self._review.read().rows.items():
                    if row["decision"]:
                        found.setdefault(word, {})[entry] = row["decision"]
                self._decisions = stamp, found
            return self._decisions[1]

    def decide(self, word: str, entry: str, decision: str, kind: str) -> None:
        with self._reviewing:
            self._review.decide(word, entry, decision, kind)
            self._decisions = False, {}
