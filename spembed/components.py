"""The frozen values that a recipe is made of."""

import math
from abc import ABC
from dataclasses import dataclass
from typing import Any, ClassVar, Self, dataclass_transform

# A smaller text's own neighbours and contrasts are too few to judge a pair or a prior by.
LEAST_CORPUS_SIZE = 1_000_000
SMALL_TEXT, LARGE_TEXT = 2_000_000, 100_000_000


@dataclass(frozen=True)
class BySize:
    small: float
    large: float

    def at(self, words: int) -> float:
        """Return the value for a text. It moves in steps, so a little more text keeps the cache."""
        place = math.log(max(words, 1) / SMALL_TEXT) / math.log(LARGE_TEXT / SMALL_TEXT)
        value = self.small * (self.large / self.small) ** round(min(max(place, 0), 1), 1)
        return round(value) if type(self.small) is int else round(value, 3)


def by_size(small: float, large: float) -> Any:
    """Return a setting that goes from one value to the other as a power of the text's size."""
    return BySize(small, large)


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Component(ABC):  # noqa: B024
    """Each subclass is a frozen dataclass of settings. A recipe finds it by its `name`.

    Raise its `version` when the same settings give another result.
    """

    name: ClassVar[str] = ""
    version: ClassVar[int] = 1

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)

    def sized(self, words: int) -> Self:
        """Return this part with each setting fixed for a text of so many words."""

        def fixed(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(fixed, value))
            if isinstance(value, Component):
                return value.sized(words)
            return value.at(words) if isinstance(value, BySize) else value

        return type(self)(**{name: fixed(value) for name, value in vars(self).items()})
