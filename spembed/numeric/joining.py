"""Blocks of dense rows side by side, so that a cosine is the weighted mean of theirs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spembed.arrays import Array, inverse, read_only, slices, unit_rows
from spembed.numeric.jit import kernel
from spembed.runner import Runner

# Blocks are kept in 16-bit fixed point, which numpy converts many times as fast as float16.
# Rounding must not take a row's square past 31 bits, nor a number past 15.
ONE = 32_000


def to_fixed_point(rows: Array, runner: Runner) -> Array:
    """Return rows of at most length 1 as int16."""
    fixed = np.empty(rows.shape, np.int16)

    def convert(part: slice) -> None:
        fixed[part] = np.rint(rows[part] * np.float32(ONE))

    runner.each(convert, slices(len(rows), 512))
    return fixed


def from_fixed_point(rows: Array) -> Array:
    return rows * np.float32(1 / ONE)


@kernel
def _dots(rows: Array, left: Array, right: Array) -> Array:
    """Return the dot products of the int16 rows: (words, width) at left and right: (pairs,)."""
    dots = np.empty(len(left), np.float32)
    for pair in range(len(left)):
        one, other, dot = rows[left[pair]], rows[right[pair]], np.int32(0)
        for at in range(len(one)):
            dot = np.int32(dot + np.int32(one[at] * other[at]))
        dots[pair] = dot
    return dots


@dataclass(frozen=True)
class Joined:
    """Unit rows that are made when a slice of them is asked for. The blocks have one type."""

    blocks: Sequence[Array]
    weights: Sequence[float]

    @cached_property
    def _scales(self) -> Array:
        widths = [block.shape[1] for block in self.blocks]
        return np.repeat(np.sqrt(self.weights), widths).astype(np.float32)

    def __len__(self) -> int:
        return len(self.blocks[0])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self._scales)

    def __getitem__(self, part: slice) -> Array:
        rows = np.concatenate([block[part] for block in self.blocks], axis=1, dtype=np.float32)
        return unit_rows(np.multiply(rows, self._scales, out=rows))

    def cosines(self, pairs: Array, runner: Runner) -> tuple[Array, Array]:
        """Return the cosines of pairs: (2, n) of rows in fixed point, and those in each block."""

        def dots(left: Array, right: Array) -> Array:
            def some(part: slice) -> list[Array]:
                return [_dots(read_only(block), left[part], right[part]) for block in self.blocks]

            found = runner.map(some, slices(len(left), 1 << 13))
            return np.hstack([np.empty((len(self.blocks), 0), np.float32), *found])

        def scaled(products: Array, squares: Array) -> Array:
            return products * inverse(np.sqrt(squares))[..., pairs].prod(axis=-2)

        each, weights = np.arange(len(self), dtype=pairs.dtype), np.array(self.weights, np.float32)
        products, squares = dots(*pairs), dots(each, each)
        return scaled(weights @ products, weights @ squares), scaled(products, squares)
