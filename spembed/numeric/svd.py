"""Truncated SVD: randomised, fitted on the commonest rows, then applied to all of them."""

from functools import partial, reduce
from itertools import cycle
from operator import iadd

import numpy as np
from scipy import linalg

from spembed import progress
from spembed.arrays import Array, slices, unit_rows
from spembed.components import Component
from spembed.numeric import products
from spembed.numeric.hashing import random_signs
from spembed.numeric.joining import Joined
from spembed.numeric.products import PANEL, Operator, Product, RowBlocks, gram_times
from spembed.numeric.spaces import DenseSpace, Space, without_empty_rows
from spembed.numeric.spill import SpillStore
from spembed.runner import Runner

_NEGLIGIBLE, _NOTHING = 1e-6, 1e-20
# The shares of the least eigenvalue so far that the iterations take off, and that of the last. They
# spread a polynomial's roots over the unwanted eigenvalues. Above a half, the last would misorder.
_SHIFTS, _LAST_SHIFT = (0.0, 0.9, 0.3), 0.5


class SvdSettings(Component):
    """The SVD is fitted on the first `fit_rows` rows, and `seed` draws its start.

    With `faded`, its later axes are shortened by `fading`.
    """

    fit_rows: int = 10_000
    iterations: int = 2
    oversampling: int = 10
    faded: bool = False
    seed: int = 0


_USUAL = SvdSettings()


def fading(axes: int) -> Array:
    """Return a factor for each axis: 1 for the first third, and then the root of a ramp to 0.

    Neighbouring axes have nearly equal singular values, so a little more text swaps them. A sharp
    cut would then keep other axes, while a faded one weighs them nearly as before.
    """
    ramp = (axes - np.arange(axes)) / max(axes * 2 / 3, 1)
    return np.sqrt(np.minimum(ramp, 1), dtype=np.float32)


def _gram(matrix: Array, runner: Runner) -> Array:
    return products.inner(precise := matrix.astype(np.float64), precise, runner)


def _orthonormal(matrix: Array, runner: Runner) -> Array:
    """Return a basis of the columns' span, from their Gram matrix: much faster than QR."""
    gram = _gram(matrix, runner)
    # The ridge keeps the factor finite where columns depend on each other; those fade to zero.
    gram[np.diag_indices_from(gram)] += gram.diagonal() * 1e-9 + _NOTHING
    factor = linalg.lapack.dtrtri(np.linalg.cholesky(gram).T)[0]
    return products.matmul(matrix, factor.astype(np.float32), runner)


def _main_axes(matrix: Array, count: int, runner: Runner) -> Array:
    """Return up to so many left singular vectors, without those that are rounding noise."""
    squares, vectors = np.linalg.eigh(_gram(matrix, runner))
    kept = np.flatnonzero(squares > max(squares[-1] * _NEGLIGIBLE**2, _NOTHING))[::-1][:count]
    rotation = vectors[:, kept] / np.sqrt(squares[kept])
    return products.matmul(matrix, rotation.astype(np.float32), runner)


def _shifted(image: Array, basis: Array, share: float, spare: int) -> Array:
    """Return the image of a basis, with the spectrum's gaps widened. The last columns are spare."""
    least = np.einsum("ij,ij->", basis[:, -spare:], image[:, -spare:]) / spare
    image -= np.float32(share * least) * basis
    return image


def truncated_svd(
    matrix: Operator,
    dimensions: int,
    runner: Runner,
    svd: SvdSettings = _USUAL,
    hashes: Array | None = None,
    power: float | None = None,
) -> tuple[Array, Array]:
    """Return U @ S for all rows, and S. There are fewer dimensions if the rank is lower.

    The random start follows the `hashes` of the rows' words, or else the rows' numbers.
    With a `power`, the rows are those of U @ S ** power, at length 1.
    """
    rows, columns = matrix.shape
    fitted = min(rows, max(svd.fit_rows, 2 * dimensions))
    width = -(-(dimensions + svd.oversampling) // PANEL) * PANEL
    panels = PANEL * runner.jobs * (rows + 2 * columns)
    runner.require(4 * (width * (rows + 4 * fitted) + panels), "the SVD")
    exact = fitted <= width
    seeds = np.arange(fitted, dtype=np.uint64) if hashes is None else hashes[:fitted]
    basis = np.eye(fitted, dtype=np.float32) if exact else random_signs(seeds, width, svd.seed)
    iterations = 1 if exact else svd.iterations
    with (
        SpillStore(runner) as store,
        progress.task("Reducing dimensions", (iterations + 1) * width, "columns") as advance,
    ):
        times = partial(gram_times, matrix, matrix.transposed(fitted, store, runner), runner=runner)
        for step, share in zip(range(1, iterations + 1), cycle(_SHIFTS)):
            image, is_last = times(basis, fitted), step == iterations
            if step > 1:
                image = _shifted(image, basis, _LAST_SHIFT if is_last else share, svd.oversampling)
            basis = (
                _main_axes(image, dimensions, runner) if is_last else _orthonormal(image, runner)
            )
            advance(width)
        if not basis.size:
            return np.zeros((rows, 1), np.float32), np.ones(1, np.float32)
        image = times(basis, rows)
        advance(width)
    singular = np.sqrt(np.maximum(np.einsum("ij,ij->j", basis, image[:fitted]), _NOTHING))
    scales = singular ** (-1 if power is None else power - 2)
    scales *= fading(len(singular)) if svd.faded else 1

    def scale(part: slice) -> None:
        image[part] *= scales
        if power is not None:
            unit_rows(image[part])

    runner.each(scale, slices(rows, 256))
    return image, singular


def principal_components(
    rows: Array | Joined, count: int, runner: Runner, *, faded: bool = False
) -> Array:
    """Return dense rows at length 1 along the commonest rows' principal axes, greatest first."""
    grams = runner.map(
        lambda part: (some := rows[part]).T @ some, slices(min(len(rows), _USUAL.fit_rows), 1250)
    )
    # One thread does this while the others wait, and numpy would do it in double precision.
    axes = linalg.eigh(reduce(iadd, grams), driver="evd", overwrite_a=True)[1]
    kept = axes[:, ::-1][:, : min(count, len(rows))].copy()
    return products.matmul(rows, kept * fading(kept.shape[1]) if faded else kept, runner, unit=True)


def narrowed(rows: Array | Joined, dimensions: int, runner: Runner) -> DenseSpace:
    """Return unit rows in at most so many dimensions."""
    if dimensions >= rows.shape[1]:
        return DenseSpace(rows[:])
    return DenseSpace(without_empty_rows(principal_components(rows, dimensions, runner)))


def project(
    space: Space, dimensions: int, runner: Runner, hashes: Array | None = None
) -> DenseSpace:
    """Return the space in at most `dimensions` dense ones. `hashes` are those of its words."""
    if isinstance(space, DenseSpace):
        return narrowed(space.base, dimensions, runner)
    rows = space.shape[0]
    with SpillStore(runner) as store:
        mixers = (space.mixer(np.arange(part.start, part.stop)) for part in space.blocks(rows))
        whole = Product(RowBlocks.from_blocks(mixers, store), RowBlocks.of(space.base))
        reduced = truncated_svd(whole, dimensions, runner, hashes=hashes)[0]
    return DenseSpace(unit_rows(without_empty_rows(reduced)))


def whitened(vectors: Array, power: float, runner: Runner, dimensions: int | None = None) -> Array:
    """Return centred unit rows, with each axis divided by this power of its variance.

    Rows of zeros stay so. The axes are those of the first 20,000 others.
    """
    is_known = np.asarray(vectors.any(axis=1))
    fitted = np.flatnonzero(is_known)[:20_000]
    vectors = vectors - is_known[:, None] * vectors[fitted].mean(axis=0)
    spread, axes = np.linalg.eigh(products.inner(vectors[fitted], vectors[fitted], runner))
    kept = np.flatnonzero(spread >= 1e-5 * spread[-1])[::-1][:dimensions]
    # With few words, whitening would set each apart from all the others.
    power *= min(1.0, len(fitted) / (5 * len(kept)))
    axes = axes[:, kept] * np.maximum(spread[kept], 1e-12) ** -power
    return products.matmul(vectors, axes.astype(np.float32), runner, unit=True)
