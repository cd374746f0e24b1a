"""Products of a sparse matrix, held in tiled blocks of rows, with dense ones.

Dense matrices are cut into panels of PANEL columns. A thread owns a panel, so no sum depends on the
number of threads. A panel is read in bfloat16, since fetching its rows takes most of the time, and
sums are kept in float32. A second pass takes what that rounding left, unless a matrix is `rough`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from scipy import sparse

from spembed.arrays import Array, read_only, slices, unit_rows
from spembed.numeric import tiling
from spembed.numeric.jit import kernel
from spembed.numeric.joining import Joined
from spembed.numeric.spill import Arrays, SpillStore
from spembed.runner import Runner

PANEL = 64
_HALF = PANEL // 2
_TINY = np.float32(2**-80).view(np.int32)


@kernel
def _pack(bits: Array, packed: Array) -> None:
    """Put the float32 bits: (n, PANEL) into packed: (n, PANEL / 2), two numbers to a word.

    A word is near the first half's number as it is, and near the second half's once it is shifted.
    """
    for row in range(len(bits)):
        given, words = bits[row], packed[row]
        for lane in range(_HALF):
            low = np.uint32(given[_HALF + lane] + 0x8000) >> 16
            # A zero becomes a number that is too small to matter, but not subnormal, which is slow.
            size = max(np.int32((given[lane] & 0x7FFFFFFF) + 0x8000 - low), _TINY) & 0x7FFF0000
            words[lane] = given[lane] & 0x80000000 | size | low


def _unpacked(packed: Array) -> Array:
    return np.hstack([packed, packed << 16]).view(np.float32)


@intrinsic
def _add_segment(
    typing: Any, out: Any, row: Any, packed: Any, origin: Any, offsets: Any, values: Any, span: Any
) -> Any:
    """Add values[span] @ packed[origin + offsets[span]] to out[row], with the sum in registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        words, numbers = (ir.VectorType(kind, _HALF) for kind in (ir.IntType(32), ir.FloatType()))

        def item(argument: int, at: Any, kind: Any = None) -> Any:
            array = context.make_array(signature.args[argument])
            data = array(context, builder, arguments[argument]).data
            return builder.gep(builder.bitcast(data, kind.as_pointer()) if kind else data, [at])

        def add(target: Any, term: Any) -> None:
            total = builder.fadd(builder.load(target, align=4), term, flags=["contract"])
            builder.store(total, target, align=4)

        totals = [cgutils.alloca_once_value(builder, numbers(None)) for _ in range(2)]
        start, stop = cgutils.unpack_tuple(builder, arguments[6])
        with cgutils.for_range(builder, stop, start=start) as entry:
            offset = builder.zext(builder.load(item(4, entry.index)), stop.type)
            both = builder.load(item(2, builder.add(arguments[3], offset), words), align=4)
            value = builder.load(item(5, entry.index))
            factor = builder.insert_element(numbers(ir.Undefined), value, ir.IntType(32)(0))
            factor = builder.shuffle_vector(factor, factor, words(None))
            for total, half in zip(
                totals, (both, builder.shl(both, words([16] * _HALF))), strict=True
            ):
                add(total, builder.fmul(factor, builder.bitcast(half, numbers), flags=["contract"]))
        first = item(0, builder.add(arguments[1], arguments[1]), numbers)
        for half, total in enumerate(totals):
            add(builder.gep(first, [stop.type(half)]), builder.load(total))

    index = types.int64
    return types.void(
        out, index, packed, index, offsets, values, types.UniTuple(index, 2)
    ), generate


@kernel
def _gather(block: Arrays, packed: Array, out: Array) -> None:
    """Add a tiled block @ packed: (columns, PANEL / 2) to out: (rows, PANEL)."""
    (segments, offsets, values), start = block, 0
    for at in range(len(segments)):
        row, origin, stop = segments[at, 0], segments[at, 1], int(segments[at, 2])
        if row < len(out):
            _add_segment(out, row, packed, origin, offsets, values, (start, stop))
        start = stop


def _aligned(rows: int, width: int, kind: type) -> Array:
    """Return zeros of four bytes each that start on a cache line."""
    flat: Array = np.zeros(rows * width + 16, kind)
    skip = -flat.ctypes.data % 64 // 4
    return flat[skip : skip + rows * width].reshape(rows, width)


class Operator(Protocol):
    @property
    def shape(self) -> tuple[int, int]: ...

    def times(self, panel: Array, rows: int) -> Array:
        """Return the first `rows` rows of self @ panel."""

    def transposed(self, rows: int, store: SpillStore, runner: Runner) -> "Operator":
        """Return self[:rows].T, which is kept in a store."""


def gram_times(
    matrix: Operator, turned: Operator, basis: Array, rows: int, runner: Runner
) -> Array:
    """Return matrix[:rows] @ turned @ basis. The tall middle is never whole."""
    out = np.empty((rows, basis.shape[1]), np.float32)

    def multiply(part: slice) -> None:
        panel, width = np.zeros((len(basis), PANEL), np.float32), part.stop - part.start
        panel[:, :width] = basis[:, part]
        out[:, part] = matrix.times(turned.times(panel, turned.shape[0]), rows)[:, :width]

    runner.each(multiply, slices(basis.shape[1], PANEL))
    return out


@dataclass(frozen=True)
class RowBlocks:
    """The sum of some blocks, each given by its first row and its number in a store.

    A `rough` product takes half the time, and is good to a few parts in a thousand.
    """

    shape: tuple[int, int]
    blocks: Sequence[tuple[int, int]]
    load: Callable[[int], Arrays]
    rough: bool = False

    @classmethod
    def from_blocks(
        cls, blocks: Iterable[sparse.csr_array], store: SpillStore, *, rough: bool = False
    ) -> "RowBlocks":
        """Return the blocks one below the other."""
        placed, rows, columns = [], 0, 0
        for stack in tiling.stacks(blocks):
            placed.append((rows, store.add(tiling.tiled(stack))))
            rows, columns = rows + stack.shape[0], stack.shape[1]
        return cls((rows, columns), placed, store.get, rough)

    @classmethod
    def of(cls, matrix: sparse.csr_array, *, rough: bool = False) -> "RowBlocks":
        blocks = (matrix[part] for part in slices(matrix.shape[0], tiling.STACK_ROWS))
        return cls.from_blocks(blocks, SpillStore(Runner()), rough=rough)

    def _first(self, rows: int) -> Iterator[tuple[int, Arrays]]:
        for start, number in self.blocks:
            if start < rows:
                yield start, tuple(map(read_only, self.load(number)))

    def times(self, panel: Array, rows: int) -> Array:
        packed, out = _aligned(len(panel), _HALF, np.uint32), _aligned(rows, PANEL, np.float32)
        for again in range(1 if self.rough else 2):
            _pack((panel - _unpacked(packed) if again else panel).view(np.uint32), packed)
            for start, block in self._first(rows):
                _gather(block, packed, out[start:])
        return out

    def transposed(self, rows: int, store: SpillStore, runner: Runner) -> "RowBlocks":
        def turn(placed: tuple[int, Arrays]) -> list[Arrays]:
            return list(tiling.transposed(placed[1], placed[0], rows, self.shape[1]))

        blocks = (block for some in runner.map(turn, self._first(rows)) for block in some)
        placed = [(0, store.add(block)) for block in blocks]
        return RowBlocks((self.shape[1], rows), placed, store.get, self.rough)


@dataclass(frozen=True)
class Product:
    """left @ right, never formed."""

    left: Operator
    right: Operator

    @property
    def shape(self) -> tuple[int, int]:
        return self.left.shape[0], self.right.shape[1]

    def times(self, panel: Array, rows: int) -> Array:
        return self.left.times(self.right.times(panel, self.right.shape[0]), rows)

    def transposed(self, rows: int, store: SpillStore, runner: Runner) -> "Product":
        turned = self.right.transposed(self.right.shape[0], store, runner)
        return Product(turned, self.left.transposed(rows, store, runner))


def matmul(left: Array | Joined, right: Array, runner: Runner, *, unit: bool = False) -> Array:
    """Return left @ right for a tall dense `left`. With `unit`, the rows get length 1."""
    out = np.empty((len(left), right.shape[1]), np.float32)

    def multiply(part: slice) -> None:
        np.matmul(left[part], right, out=out[part])
        if unit:
            unit_rows(out[part])

    runner.each(multiply, slices(len(left), 1024))
    return out


def inner(left: Array, right: Array, runner: Runner) -> Array:
    """Return left.T @ right for tall dense matrices, summed in float64."""
    parts = runner.map(lambda part: left[part].T @ right[part], slices(len(left), 2048))
    return sum(parts, np.zeros((left.shape[1], right.shape[1])))
