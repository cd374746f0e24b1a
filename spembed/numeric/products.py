"""Products of a sparse matrix, held in tiled blocks of rows, with dense ones.

Dense matrices are cut into panels of PANEL columns. One panel fits the processor's cache, and a
thread owns it, so no sum depends on the number of threads.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
from llvmlite import ir
from numba import carray, types
from numba.core import cgutils
from numba.extending import intrinsic
from scipy import sparse

from spembed.arrays import Array, read_only, slices, unit_rows
from spembed.numeric.jit import kernel
from spembed.numeric.spill import Arrays, SpillStore
from spembed.numeric.tiling import STACK_ROWS, stacks, tiled
from spembed.runner import Runner

PANEL = 32


@intrinsic
def _add_scaled(
    typing: Any, out: Any, out_row: Any, source: Any, source_row: Any, factor: Any
) -> Any:
    """Add factor * source[source_row] to out[out_row] of contiguous panels, as one vector
    operation.

    Written as a loop, it is unrolled but not vectorised, and runs eight times slower.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        row = ir.VectorType(ir.FloatType(), PANEL)

        def address(index: int) -> Any:
            array = context.make_array(signature.args[index])(context, builder, arguments[index])
            return builder.gep(
                builder.bitcast(array.data, row.as_pointer()), [arguments[index + 1]]
            )

        factors = ir.Constant(row, ir.Undefined)
        for lane in range(PANEL):
            factors = builder.insert_element(factors, arguments[4], ir.IntType(32)(lane))
        target = address(0)
        term = builder.fmul(factors, builder.load(address(2), align=4), flags=["contract"])
        total = builder.fadd(builder.load(target, align=4), term, flags=["contract"])
        builder.store(total, target, align=4)

    return types.void(out, types.int64, source, types.int64, types.float32), generate


@intrinsic
def _stack_row(typing: Any) -> Any:
    """Return room for a panel's row. No array can overlap it, so it stays in registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row = cgutils.alloca_once(builder, ir.VectorType(ir.FloatType(), PANEL))
        return builder.bitcast(row, ir.FloatType().as_pointer())

    return types.CPointer(types.float32)(), generate


@kernel
def _gather(block: Arrays, panel: Array, out: Array) -> None:
    """Add a tiled block @ panel: (columns, PANEL) to out: (rows, PANEL)."""
    (segments, offsets, values), total, start = block, carray(_stack_row(), (1, PANEL)), 0
    for at in range(len(segments)):
        row, origin, stop = segments[at, 0], segments[at, 1], segments[at, 2]
        if row < len(out):
            for lane in range(PANEL):
                total[0, lane] = 0
            for entry in range(np.uint64(start), np.uint64(stop)):
                _add_scaled(total, 0, panel, origin + offsets[entry], values[entry])
            _add_scaled(out, row, total, 0, np.float32(1))
        start = stop


@kernel
def _scatter(block: Arrays, panel: Array, out: Array) -> None:
    """Add a tiled block's transpose @ panel: (rows, PANEL) to out: (columns, PANEL)."""
    (segments, offsets, values), held, start = block, carray(_stack_row(), (1, PANEL)), 0
    for at in range(len(segments)):
        row, origin, stop = segments[at, 0], segments[at, 1], segments[at, 2]
        if row < len(panel):
            for lane in range(PANEL):
                held[0, lane] = panel[np.uint32(row), lane]
            for entry in range(np.uint64(start), np.uint64(stop)):
                _add_scaled(out, origin + offsets[entry], held, 0, values[entry])
        start = stop


def new_panel(rows: int) -> Array:
    """Return zeros that start on a cache line."""
    flat = np.zeros(rows * PANEL + 16, np.float32)
    skip = -flat.ctypes.data % 64 // 4
    return flat[skip : skip + rows * PANEL].reshape(rows, PANEL)


class Operator(Protocol):
    @property
    def shape(self) -> tuple[int, int]: ...

    def times(self, panel: Array, rows: int) -> Array:
        """Return the first `rows` rows of self @ panel."""

    def transposed_times(self, panel: Array) -> Array:
        """Return self.T @ panel, over as many first rows as the panel has."""


def gram_times(matrix: Operator, basis: Array, rows: int, runner: Runner) -> Array:
    """Return matrix[:rows] @ matrix[: len(basis)].T @ basis. The tall middle is never whole."""
    out = np.empty((rows, basis.shape[1]), np.float32)

    def multiply(part: slice) -> None:
        panel, width = new_panel(len(basis)), part.stop - part.start
        panel[:, :width] = basis[:, part]
        out[:, part] = matrix.times(matrix.transposed_times(panel), rows)[:, :width]

    runner.each(multiply, slices(basis.shape[1], PANEL))
    return out


@dataclass(frozen=True)
class RowBlocks:
    """Block i holds the rows from starts[i] to starts[i + 1]. It may be loaded from disk."""

    shape: tuple[int, int]
    starts: Sequence[int]
    load: Callable[[int], Arrays]

    @classmethod
    def from_blocks(cls, blocks: Iterable[sparse.csr_array], store: SpillStore) -> "RowBlocks":
        """Return the blocks one below the other, on an empty shelf."""
        starts, columns = [0], 0
        for stack in stacks(blocks):
            store.add(tiled(stack))
            starts.append(starts[-1] + stack.shape[0])
            columns = stack.shape[1]
        return cls((starts[-1], columns), starts, store.get)

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> "RowBlocks":
        blocks = (matrix[part] for part in slices(matrix.shape[0], STACK_ROWS))
        return cls.from_blocks(blocks, SpillStore(Runner()))

    def _first(self, rows: int) -> Iterator[tuple[Arrays, slice]]:
        for number, (start, stop) in enumerate(pairwise(self.starts)):
            if start < rows:
                yield tuple(map(read_only, self.load(number))), slice(start, stop)

    def times(self, panel: Array, rows: int) -> Array:
        out = new_panel(rows)
        for block, part in self._first(rows):
            _gather(block, panel, out[part])
        return out

    def transposed_times(self, panel: Array) -> Array:
        out = new_panel(self.shape[1])
        for block, part in self._first(len(panel)):
            _scatter(block, panel[part], out)
        return out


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

    def transposed_times(self, panel: Array) -> Array:
        return self.right.transposed_times(self.left.transposed_times(panel))


def matmul(left: Array, right: Array, runner: Runner, *, unit: bool = False) -> Array:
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
