"""The small JSON file that describes a model and points to its arrays."""

import re
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from spembed.errors import SpembedError
from spembed.options import MAX_DIMENSIONS, MAX_NEIGHBOURS, MAX_ROWS, MAX_WEIGHT
from spembed.storage.folders import MODEL_RECORD, DamagedError, check_format, read_json
from spembed.text.tokens.normaliser import Tokenization

FORMAT = 3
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
    prior: list[str]
    prior_weight: float | None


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
    """The JSON that describes a model. It holds no sentence, local path or word list."""

    format: int
    data: Annotated[str, Meta(pattern=DATA_NAME)] = ""
    settings: dict[str, Any]
    # Every setting of every part of the recipe.
    recipe: dict[str, Any] | None
    language: str
    keep_case: bool
    tokenization: Tokenization
    same: list[tuple[str, str]]
    terms: int
    patterns: list[PatternRecord]
    corpus: CorpusSize
    vocabulary: _Rows
    dimensions: int
    counted_rows: _Rows
    neighbour_weight: _Weight
    # `antonyms --all` lists the stored opposites from the first score on, and `antonyms` from both.
    sure_opposite: float
    likely_opposite: float = 0.0
    # Whether `similar` leaves a word's opposites out.
    hides_opposites: bool
    # Whether a thesaurus has the text's abbreviations and spellings.
    has_variants: bool = True
    # Whether the stored rows at beta = 0 are already smoothed and projected.
    neutral_is_finished: bool
    # Digests of what went into the model, and of the workspace and name that it was built under.
    fingerprint: str
    origin: str = ""
    # A digest of the folder that the build wrote to, which tells that model from its copies.
    place: str = ""
    # The median cosine with the model that it was aligned to.
    moved: float | None = None
    # The directives that `encode` marks negation by. Earlier releases did not keep them.
    negation: dict[str, str] | None = None

    @property
    def counts_nested_patterns(self) -> bool:
        """Whether `either a or b` counts for `X or Y` as well, as before the third format."""
        return "pretrained" not in self.settings

    @property
    def built_with(self) -> dict[str, Any]:
        read_with = {"language": self.language, "keep_case": self.keep_case, "terms": self.terms}
        return (
            {"judge": None, "pretrained": False, "teacher": None}
            | msgspec.to_builtins(self.settings)
            | read_with
        )


def read_stored_record(path: Path) -> dict[str, Any]:
    """Return the JSON in a model's folder, of this format or an older one."""
    file = path / MODEL_RECORD
    if not file.is_file():
        raise SpembedError(f"{path} is not a spembed model: it has no {MODEL_RECORD}.")
    stored = read_json(file)
    check_format(file, stored, FORMAT)
    if not re.match(DATA_NAME, str(stored.get("data"))):
        raise DamagedError(file, "its 'data' is wrong")
    return stored


def checked_record(path: Path, stored: dict[str, Any]) -> ModelRecord:
    try:
        record = msgspec.convert(stored, ModelRecord)
        msgspec.convert(record.settings, _UsedSettings)
    except msgspec.ValidationError as error:
        raise DamagedError(path / MODEL_RECORD, error) from error
    if record.counted_rows > record.corpus.words + record.terms:
        raise DamagedError(path / MODEL_RECORD, "its 'counted_rows' is wrong")
    return record
