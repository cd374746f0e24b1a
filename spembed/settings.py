"""A model's settings, and the recipes, which are named sets of them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any

from spembed.errors import SpembedError, shown, unknown_choice

MAX_NEIGHBOURS = 2000
MAX_DIMENSIONS = 4096
MAX_WEIGHT = 1000


@dataclass(frozen=True)
class Settings:
    """`None` means that the value follows the corpus, or, for `dim`, the recipe."""

    recipe: str = "sp"
    beta: float = 10.0
    min_count: int | None = None
    max_words: int | None = None
    lemmas: bool = True
    neighbours: int = 10
    alpha: float | None = None
    dim: int | None = None
    topic_weight: float | None = None
    phrases: bool = False
    weights: Mapping[str, float] = field(default_factory=dict)
    antonym_floor: int = 3
    own_weight: float = 0.2
    # Smooth with alpha times the mean of unit rows, not the paper's alpha times the raw sum.
    unit_mean: bool = True


_PLAIN = Settings(antonym_floor=1, own_weight=0.0)
RECIPES = {
    "sp": Settings(),
    "hybrid": replace(_PLAIN, recipe="hybrid", neighbours=0, max_words=50_000, topic_weight=1.0),
    "schwartz2015": replace(
        _PLAIN, recipe="schwartz2015", lemmas=False, neighbours=250, alpha=7.0, unit_mean=False
    ),
    "window": replace(
        _PLAIN, recipe="window", beta=0.0, lemmas=False, neighbours=0, max_words=50_000
    ),
}


def check_number(name: str, value: Any, least: float, most: float, *, whole: bool = False) -> Any:
    """Return a plain int or float, or refuse a value outside the range."""
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not is_number or not least <= value <= most:
        kind = "a whole number" if whole else "a number"
        span = f"of {least:g} or more" if math.isinf(most) else f"from {least:g} to {most:g}"
        raise SpembedError(
            f"--{name.replace('_', '-')} {shown(value).strip(chr(39))} makes no sense. "
            f"Give {kind} {span}."
        )
    return int(value) if whole else float(value)


_RANGES: dict[str, tuple[float, float, bool]] = {
    "beta": (-MAX_WEIGHT, MAX_WEIGHT, False),
    "min_count": (1, math.inf, True),
    "max_words": (1, 1 << 25, True),
    "neighbours": (0, MAX_NEIGHBOURS, True),
    "alpha": (0, MAX_WEIGHT, False),
    "dim": (1, MAX_DIMENSIONS, True),
    "topic_weight": (0, MAX_WEIGHT, False),
}


def make_settings(recipe: str, **changes: Any) -> Settings:
    """A recipe's settings with the changes that are not None, checked."""
    if recipe not in RECIPES:
        raise unknown_choice("recipe", recipe, RECIPES)
    given = {name: value for name, value in changes.items() if value is not None}
    for name in given.keys() & _RANGES.keys():
        least, most, whole = _RANGES[name]
        given[name] = check_number(name, given[name], least, most, whole=whole)
    given["weights"] = {
        relation.lower(): check_number("weight", weight, -MAX_WEIGHT, MAX_WEIGHT)
        for relation, weight in given.get("weights", {}).items()
    }
    if "topic_weight" in given and recipe != "hybrid":
        raise SpembedError(f"--topic-weight has no part in {recipe}. Add --recipe hybrid.")
    if recipe == "window" and given.get("beta"):
        given["beta"] = 0.0
    return replace(RECIPES[recipe], **given)


def default_min_count(words: int) -> int:
    """2 for a tiny text, about 5 at ten million words and 20 at a hundred million."""
    return max(2, min(100, round(20 * (words / 1e8) ** 0.6)))
