"""What a user asks for. Each becomes one frozen object at the edge, and travels as that."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Any, TypeAlias

from spembed.errors import SpembedError, shown

PathLike: TypeAlias = str | os.PathLike[str]
# A path, several Path objects, or any iterable of sentences (strings, or lists of words).
Corpus: TypeAlias = PathLike | Iterable[Any]

DEFAULT_RECIPE = "hybrid"
MAX_NEIGHBOURS = 2000
MAX_DIMENSIONS = 4096
MAX_PRIOR_DIMENSIONS = 8192
MAX_WEIGHT = 1000
MAX_ROWS = 1 << 25
_RANGES: dict[str, tuple[float, float, bool]] = {
    "beta": (-MAX_WEIGHT, MAX_WEIGHT, False),
    "min_count": (1, math.inf, True),
    "max_words": (1, MAX_ROWS, True),
    "neighbours": (0, MAX_NEIGHBOURS, True),
    "alpha": (0, MAX_WEIGHT, False),
    "dim": (1, MAX_DIMENSIONS, True),
    "topic_weight": (0, MAX_WEIGHT, False),
    "prior_weight": (0, MAX_WEIGHT, False),
    "threshold": (0, 1, False),
}


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def check_number(name: str, value: Any, least: float, most: float, *, whole: bool = False) -> Any:
    """Return a plain int or float, or refuse a value outside the range."""
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not is_number or not least <= value <= most:
        kind = "a whole number" if whole else "a number"
        span = f"of {least:g} or more" if math.isinf(most) else f"from {least:g} to {most:g}"
        raise SpembedError(
            f"{flag(name)} {shown(value).strip(chr(39))} makes no sense. Give {kind} {span}."
        )
    return int(value) if whole else float(value)


def _check_numbers(options: object) -> None:
    for name, (least, most, whole) in _RANGES.items():
        if (value := getattr(options, name, None)) is not None:
            object.__setattr__(options, name, check_number(name, value, least, most, whole=whole))


@dataclass(frozen=True)
class RuntimeOptions:
    """Where work is kept and where it runs. Only `device` changes a result, by rounding."""

    workdir: PathLike | None = None
    jobs: int | None = None
    memory: str | int | None = None
    scheduler: str | None = None
    device: str | None = None

    @property
    def path(self) -> Path:
        return Path(self.workdir or os.environ.get("SPEMBED_WORKDIR") or "spembed-work")


@dataclass(frozen=True)
class ReadOptions:
    """How text is read. None keeps what the workspace's corpus was read with."""

    encoding: str | None = None
    field: str | None = None
    unwrap: bool | None = None
    language: str | None = None
    keep_case: bool | None = None
    threshold: float | None = None
    tokenized: bool | None = None
    metadata: PathLike | None = None
    # The names of the options above that the workspace supplied, and not the user.
    remembered: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        _check_numbers(self)


@dataclass(frozen=True)
class BuildOptions:
    """A recipe's name and the changes to it. None keeps the recipe's own value."""

    recipe: str = DEFAULT_RECIPE
    beta: float | None = None
    patterns: PathLike | Sequence[str] | None = None
    min_count: int | None = None
    max_words: int | None = None
    neighbours: int | None = None
    alpha: float | None = None
    dim: int | None = None
    topic_weight: float | None = None
    lemmas: bool | None = None
    phrases: bool = False
    terms: PathLike | Iterable[str] | None = None
    weights: Mapping[str, float] | None = None
    lemma_table: PathLike | Mapping[str, str] | None = None
    prior: PathLike | Sequence[PathLike] | None = None
    prior_weight: float | None = None
    keep_identifiers: bool = False
    judge: PathLike | None = None
    pretrained: bool = False

    @property
    def priors(self) -> list[PathLike]:
        return [self.prior] if isinstance(self.prior, str | os.PathLike) else list(self.prior or ())

    def __post_init__(self) -> None:
        _check_numbers(self)
        weights = {
            relation.lower(): check_number("weight", weight, -MAX_WEIGHT, MAX_WEIGHT)
            for relation, weight in (self.weights or {}).items()
        }
        object.__setattr__(self, "weights", weights or None)
