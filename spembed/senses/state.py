"""All that a word's senses are made of, and the file that holds it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from spembed.analysis.concordance import evenly
from spembed.analysis.indexed_text import Hits, IndexedText
from spembed.arrays import Array
from spembed.errors import SpembedError
from spembed.senses.editing import Edits
from spembed.senses.methods import MIXTURE, STATES
from spembed.senses.mixture import MixtureSplitter
from spembed.senses.splitters import Splitter, SubstituteSplitter
from spembed.senses.states import StateSplitter
from spembed.senses.uses import Use, uses_at
from spembed.storage import folders
from spembed.storage.decoding import read_lines

FORMAT = 2
# A filter reads up to so many uses: by their context words, or with a language model.
QUICK_USES, SLOW_USES = 5000, 600


@dataclass(frozen=True)
class Sample:
    """Where the clustered uses stand in the text with a digest, and their clusters' weights."""

    text: str = ""
    positions: list[int] = field(default_factory=list)
    weights: list[list[float]] = field(default_factory=list)


@dataclass
class SenseState:
    """`sampled` has the sample's sentences, which no file holds."""

    word: str
    language: str
    uses: int
    edits: Edits
    splitter: Splitter
    sample: Sample
    sampled: list[Use] = field(default_factory=list)

    def _matrix(self, rows: list[list[float]]) -> Array:
        return np.array(rows, float).reshape(len(rows), len(self.edits.clusters))

    @property
    def sampled_weights(self) -> Array:
        return self._matrix(self.sample.weights[: len(self.sampled)])

    def fetch_sample(self, text: IndexedText) -> None:
        """Take the sample's sentences from a text, if it is the one that they came from."""
        if self.sample.text == text.digest:
            self.sampled = list(uses_at(text, np.array(self.sample.positions, int), 1))

    def weights_in(self, text: IndexedText, found: Hits) -> tuple[Array, Array]:
        """Return the positions of as many uses as can be read soon, and their senses' weights."""
        known = dict(zip(self.sample.positions, self.sample.weights, strict=True))
        is_known = np.isin(found.positions, list(known)) & (self.sample.text == text.digest)
        most = QUICK_USES if isinstance(self.splitter, MixtureSplitter) else SLOW_USES
        others = found.positions[~is_known]
        if len(others := others[evenly(len(others), max(most - int(is_known.sum()), 0))]):
            assigned = self.splitter.assign(list(uses_at(text, others, found.length)))
            known |= dict(zip(others.tolist(), assigned.tolist(), strict=True))
        positions = np.union1d(found.positions[is_known], others)
        uses = list(uses_at(text, positions, found.length)) if self.edits.split_off else []
        weights = self._matrix([known[at] for at in positions.tolist()])
        return positions, self.edits.weights(uses, weights)

    def as_bytes(self) -> bytes:
        """Return the file's JSON: first what a person may edit, laid out, and then the numbers."""
        clusters = [{"name": one.name} | asdict(one) for one in self.edits.clusters]
        head = {"word": self.word, "language": self.language, "uses": self.uses, "senses": clusters}
        head["split_off"] = list(map(asdict, self.edits.split_off))
        rest = json.dumps({"sample": asdict(self.sample)} | self.splitter.record)
        text = f"{json.dumps(head, ensure_ascii=False, indent=1)[:-2]},\n {rest[1:]}\n"
        return text.encode("utf-8", "replace")


def _from_record(
    record: dict[str, Any], cache: Path | None, device: str | None, *, offline: bool
) -> SenseState:
    splitter: Splitter
    if record["recipe"] == MIXTURE:
        splitter = MixtureSplitter.from_record(record)
    else:
        kind = StateSplitter if record["recipe"] == STATES else SubstituteSplitter
        splitter = kind.from_record(record, cache, device, offline=offline)
    parts = {"clusters": record["senses"], "split_off": record.get("split_off", [])}
    (edits := msgspec.convert(parts, Edits)).check()
    sample = msgspec.convert(record.get("sample", {}), Sample)
    if [len(row) for row in sample.weights] != [len(edits.clusters)] * len(sample.positions):
        raise ValueError("its sample does not fit its senses")
    return SenseState(record["word"], record["language"], record["uses"], edits, splitter, sample)


def read_state(
    file: Path, cache: Path | None, device: str | None = None, *, offline: bool = False
) -> SenseState:
    """Return a file's senses. If `offline`, their language model is never downloaded."""
    if not file.is_file():
        raise SpembedError(
            f"There is no file {file}. Write one with `spembed senses induce WORD --save FILE`."
        )
    try:
        record = json.loads("\n".join(read_lines(file, "file of senses")))
        folders.check_format(file, record, FORMAT)
        return _from_record(record, cache, device, offline=offline)
    except SpembedError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError, IndexError, RecursionError) as error:
        raise SpembedError(
            f"{file} is damaged, or holds no senses: {error}. If you edited it, mend that. To "
            "merge senses, give them one name and delete none."
        ) from error
