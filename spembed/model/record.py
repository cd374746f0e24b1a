"""The small JSON file that describes a model and points to its arrays."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from spembed.corpus.spelling import FORMAT_1_WRITING, Writing
from spembed.errors import SpembedError
from spembed.files.storage import DamagedError, read_record
from spembed.options import MAX_DIMENSIONS, MAX_NEIGHBOURS, MAX_ROWS, MAX_WEIGHT

FORMAT = 2
RECORD = "spembed-model.json"
DATA_NAME = r"^data-[0-9a-f]{16}\Z"

_Weight = Annotated[float, Meta(ge=-MAX_WEIGHT, le=MAX_WEIGHT)]
_Rows = Annotated[int, Meta(ge=1, le=MAX_ROWS)]


class _UsedSettings(Struct):
    recipe: str
    beta: _Weight
    min_count: int
    max_words: int | None
    lemmas: bool
    neighbours: Annotated[int, Meta(ge=0, le=MAX_NEIGHBOURS)]
    alpha: float | None
    dim: Annotated[int, Meta(ge=1, le=MAX_DIMENSIONS)] | None
    topic_weight: float | None
    phrases: bool
    weights: dict[str, _Weight]
    antonym_floor: int
    own_weight: _Weight
    prior: list[str] = []
    prior_weight: float | None = None


class PatternRecord(Struct):
    pattern: str
    role: str
    used: bool
    count: int


class CorpusSize(Struct):
    words: int
    types: int
    files: int


class ModelRecord(Struct, kw_only=True):
    """`recipe` lists every setting of every part. Format 1 has none."""

    format: int
    data: Annotated[str, Meta(pattern=DATA_NAME)] = ""
    settings: dict[str, Any]
    recipe: dict[str, Any] | None = None
    language: str
    keep_case: bool
    writing: Writing = FORMAT_1_WRITING
    same: list[tuple[str, str]] = []
    terms: int = 0
    patterns: list[PatternRecord]
    corpus: CorpusSize
    vocabulary: _Rows
    dimensions: int
    counted_rows: _Rows
    neighbour_weight: _Weight
    # `antonyms` lists the stored opposites from this score on.
    sure_opposite: float = 0.5
    with_text: bool = True
    fingerprint: str = ""

    @property
    def built_with(self) -> dict[str, Any]:
        read_with = {"language": self.language, "keep_case": self.keep_case, "terms": self.terms}
        return {"prior": [], "prior_weight": None} | msgspec.to_builtins(self.settings) | read_with


def read_model_record(path: Path) -> ModelRecord:
    file = path / RECORD
    if not file.is_file():
        raise SpembedError(f"{path} is not a spembed model: it has no {RECORD}.")
    record = read_record(file, ModelRecord, FORMAT)
    try:
        msgspec.convert(record.settings, _UsedSettings)
    except msgspec.ValidationError as error:
        raise DamagedError(file, f"its settings are wrong: {error}") from error
    if not record.data or record.counted_rows > record.corpus.words + record.terms:
        raise DamagedError(file, "its 'data' or 'counted_rows' is wrong")
    return record
