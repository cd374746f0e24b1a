"""The frozen values that a recipe is made of, and how their settings are read and changed."""

import math
from abc import ABC
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np

# A smaller text's own neighbours and contrasts are too few to judge a pair or a prior by.
TELLING_WORDS = 1_000_000


@dataclass(frozen=True)
class _BySize:
    words: tuple[float, ...]
    values: tuple[float, ...]

    def at(self, words: int) -> float:
        places = range(len(self.words))
        place = round(np.interp(math.log(max(words, 1)), np.log(self.words), places), 1)
        value = round(float(np.interp(place, places, self.values)), 6)
        return round(value) if all(isinstance(v, int) for v in self.values) else value


def by_size(values: dict[float, float]) -> Any:
    """A setting that follows the corpus's size: its values at some numbers of words."""
    return _BySize(tuple(values), tuple(values.values()))


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Part(ABC):  # noqa: B024
    """Each subclass is a frozen dataclass of settings.

    Raise its `version` when the same settings give another result.
    """

    version: ClassVar[int] = 1

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)

    def settings(self) -> Iterator[tuple[str, Any]]:
        """The names and values of the fields here and in the parts within."""
        for name, value in vars(self).items():
            yield name, value
            for inner in value if isinstance(value, tuple) else (value,):
                yield from inner.settings() if isinstance(inner, Part) else ()

    def _rewritten(self, change: Callable[[str, Any], Any]) -> Self:
        def within(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(within, value))
            return value._rewritten(change) if isinstance(value, Part) else value  # noqa: SLF001

        return type(self)(**{name: change(name, within(v)) for name, v in vars(self).items()})

    def changing(self, **values: Any) -> Self:
        """With these settings changed, in whichever parts have them."""
        return self._rewritten(lambda name, value: values.get(name, value))

    def sized(self, words: int) -> Self:
        return self._rewritten(lambda _, v: v.at(words) if isinstance(v, _BySize) else v)
