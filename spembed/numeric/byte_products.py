"""Products of matrices of bytes, for processors that have AVX2 but no instruction for them.

Libraries widen each pair of products to 32 bits, which takes as long as making them. Here they are
summed in 16 bits for a stretch. Such a sum may wrap on its way, and is right if it ends in range,
as it nearly always does once the row's mean is taken off. A checksum finds the other rows.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from spembed.arrays import Array
from spembed.numeric.jit import kernel

# A tile's sums fill twelve of the sixteen registers.
TILE_ROWS, TILE_COLUMNS = 6, 16
STRETCH = 128
_HELD_ROWS = 8 * TILE_ROWS
_BYTES, _SHORTS, _INTS = (ir.VectorType(ir.IntType(bits), 256 // bits) for bits in (8, 16, 32))


def _compiles_for(feature: str) -> bool:
    return f"+{feature}" in cpu_target.target_context.codegen().magic_tuple()[2].split(",")


def can_run() -> bool:
    return _compiles_for("avx2")


def is_faster_here() -> bool:
    """Return whether the processor has AVX2, and nothing better for a library to use."""
    return can_run() and not any(map(_compiles_for, ("avxvnni", "avx512bw")))


def _emit_tile(builder: Any, pointers: list[Any], inputs: Any, outputs: Any) -> None:
    levels, means, weights, sums, out = pointers

    def address(pointer: Any, kind: Any, *factors: tuple[Any, int]) -> Any:
        for count, size in factors:
            count = inputs.type(count) if isinstance(count, int) else count
            pointer = builder.gep(pointer, [builder.mul(count, inputs.type(size))])
        return builder.bitcast(pointer, kind.as_pointer())

    def load(pointer: Any, kind: Any, *factors: tuple[Any, int]) -> Any:
        return builder.load(address(pointer, kind, *factors), align=1)

    def spread(value: Any, kind: Any) -> Any:
        first = builder.insert_element(kind(ir.Undefined), value, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), kind.count)(None))

    def paired(name: str, kind: Any, *factors: Any) -> Any:
        signature = ir.FunctionType(kind, [factor.type for factor in factors])
        name = f"llvm.x86.avx2.{name}"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, signature, name), factors
        )

    rows, halves = range(TILE_ROWS), range(2)
    cells = [(row, half) for row in rows for half in halves]
    short = {cell: cgutils.alloca_once(builder, _SHORTS) for cell in cells}
    with cgutils.for_range(builder, builder.udiv(inputs, inputs.type(STRETCH))) as stretch:
        for row, half in cells:
            mean = spread(load(means, _SHORTS.element, (row, 2)), _SHORTS)
            negated = load(sums, _SHORTS, (stretch.index, 64), (half, 32))
            builder.store(builder.mul(mean, negated), short[row, half])
        with cgutils.for_range(builder, inputs.type(STRETCH // 4)) as step:
            place = (stretch.index, TILE_COLUMNS * STRETCH), (step.index, 64)
            columns = [load(weights, _BYTES, *place, (half, 32)) for half in halves]
            for row in rows:
                where = (inputs, row), (stretch.index, STRETCH), (step.index, 4)
                four = builder.bitcast(spread(load(levels, _INTS.element, *where), _INTS), _BYTES)
                for half in halves:
                    term = paired("pmadd.ub.sw", _SHORTS, four, columns[half])
                    builder.store(
                        builder.add(builder.load(short[row, half]), term), short[row, half]
                    )
        for row, half in cells:
            wide = paired("pmadd.wd", _INTS, builder.load(short[row, half]), _SHORTS([1] * 16))
            target = address(out, _INTS, (outputs, 4 * row), (half, 32))
            builder.store(builder.add(builder.load(target, align=1), wide), target, align=1)


@intrinsic
def _add_tile(
    typing: Any,
    levels: Any,
    means: Any,
    weights: Any,
    sums: Any,
    out: Any,
    inputs: Any,
    outputs: Any,
) -> Any:
    """Add a tile of (levels - means) @ weights to `out`. The first five are addresses."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointers = [builder.inttoptr(one, ir.IntType(8).as_pointer()) for one in arguments[:5]]
        _emit_tile(builder, pointers, *arguments[5:])

    return types.void(*[types.int64] * 7), generate


@kernel
def _dot(left: Array, right: Array) -> np.int32:
    """Return the dot product of two (n,) arrays, modulo 2 ** 32."""
    total = np.int32(0)
    for at in range(len(left)):
        total = np.int32(total + np.int32(left[at] * right[at]))
    return total


@kernel
def _multiply(levels: Array, weights: Array, tiled: tuple[Array, ...], out: Array) -> None:
    """Fill out: (n, outputs) with levels: (n, inputs) @ weights.T. `ByteWeights` makes `tiled`."""
    (outputs, inputs), (packed, negated, sums, factors, checks) = weights.shape, tiled
    held, means = np.zeros((_HELD_ROWS, inputs), np.uint8), np.zeros(_HELD_ROWS, np.int16)
    totals = np.zeros((_HELD_ROWS, outputs), np.int32)
    for first in range(0, len(levels), _HELD_ROWS):
        rows = min(_HELD_ROWS, len(levels) - first)
        for row in range(rows):
            given, own, total = levels[first + row], held[row], np.int32(0)
            for at in range(inputs):
                own[at], total = given[at], np.int32(total + given[at])
            means[row] = mean = (total + inputs // 2) // inputs
            found = totals[row]
            for column in range(outputs):
                found[column] = np.int32(mean) * sums[column]
        for panel in range(len(packed)):
            for row in range(0, rows, TILE_ROWS):
                _add_tile(
                    held.ctypes.data + row * inputs,
                    means.ctypes.data + 2 * row,
                    packed.ctypes.data + panel * packed.strides[0],
                    negated.ctypes.data + panel * negated.strides[0],
                    totals.ctypes.data + 4 * (row * outputs + panel * TILE_COLUMNS),
                    inputs,
                    outputs,
                )
        for row in range(rows):
            own, found, products = held[row], totals[row], out[first + row]
            for column in range(outputs * (_dot(own, checks) != _dot(found, factors))):
                found[column] = _dot(own, weights[column])
            for column in range(outputs):
                products[column] = found[column]


class ByteWeights:
    """Weights: (outputs, inputs) of int8, also in the order in which the tiles read them."""

    def __init__(self, weights: Array) -> None:
        by_tile = weights.reshape(-1, TILE_COLUMNS, weights.shape[1] // STRETCH, STRETCH // 4, 4)
        packed = np.ascontiguousarray(by_tile.transpose(0, 2, 3, 1, 4))
        # What a mean of 1 adds to each 16-bit sum of a stretch, which takes two bytes in four.
        singles = packed.sum(axis=2, dtype=np.int16).reshape(len(packed), -1)
        negated, sums = -singles[:, ::2] - singles[:, 1::2], weights.sum(axis=1, dtype=np.int32)
        # In a plain sum of the outputs, two overflows could cancel.
        factors = np.random.default_rng(0).integers(1 << 16, size=len(weights), dtype=np.int32) | 1
        checks = np.einsum("i,ij->j", factors, weights)
        self._weights, self._tiled = weights, (packed, negated, sums, factors, checks)

    @staticmethod
    def fits(outputs: int, inputs: int) -> bool:
        return not (outputs % TILE_COLUMNS or inputs % STRETCH)

    def times(self, levels: Array) -> Array:
        """Return levels @ weights.T in float32, for levels: (n, inputs) of uint8 up to 127."""
        out = np.empty((len(levels), len(self._weights)), np.float32)
        _multiply(levels, self._weights, self._tiled, out)
        return out
