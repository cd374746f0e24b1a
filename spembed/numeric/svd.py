"""Truncated SVD: randomised, fitted on the commonest rows, then applied to all of them."""

import numpy as np
from scipy import linalg

from spembed import progress
from spembed.arrays import Array, unit_rows
from spembed.components import Component
from spembed.numeric import products
from spembed.numeric.hashing import random_signs
from spembed.numeric.products import PANEL, Operator, Product, RowBlocks, gram_times
from spembed.numeric.spaces import DenseSpace, Space, without_empty_rows
from spembed.numeric.spill import SpillStore
from spembed.runner import Runner

_NEGLIGIBLE = 1e-6
# The share of the least eigenvalue so far that each iteration takes off.
_SHIFT = 0.6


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


def _spectrum(gram: Array) -> tuple[Array, Array]:
    """Return eigenvalues and vectors, largest first, without those that are rounding noise."""
    values, vectors = np.linalg.eigh((gram + gram.T) / 2)
    kept = np.flatnonzero(values > max(values[-1] * _NEGLIGIBLE, 0))[::-1]
    return values[kept], vectors[:, kept]


def _orthonormal(matrix: Array, runner: Runner) -> Array:
    """Return a basis of the columns' span, from their Gram matrix in float64: much faster than
    QR.
    """
    precise = matrix.astype(np.float64)
    gram = products.inner(precise, precise, runner)
    # The ridge keeps the factor finite where columns depend on each other; those fade to zero.
    gram[np.diag_indices_from(gram)] += np.trace(gram) * 1e-13 + 1e-30
    factor = np.linalg.inv(np.linalg.cholesky(gram)).T
    return products.matmul(matrix, factor.astype(np.float32), runner)


def _iterated(matrix: Operator, basis: Array, runner: Runner, *, is_first: bool) -> Array:
    """Return the next basis of a subspace iteration, shifted to widen the spectrum's gaps."""
    image = gram_times(matrix, basis, len(basis), runner)
    if not is_first:
        least = np.linalg.eigvalsh(products.inner(basis, image, runner))[0]
        image -= np.float32(_SHIFT * least) * basis
    return _orthonormal(image, runner)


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
    panels = PANEL * runner.jobs * (rows + columns)
    runner.require(4 * (width * (2 * rows + 4 * fitted) + panels), "the SVD")
    exact = fitted <= width
    seeds = np.arange(fitted, dtype=np.uint64) if hashes is None else hashes[:fitted]
    basis = np.eye(fitted, dtype=np.float32) if exact else random_signs(seeds, width, svd.seed)
    iterations = 0 if exact else svd.iterations
    with progress.task("Reducing dimensions", (iterations + 1) * width, "columns") as advance:
        for step in range(iterations):
            basis = _iterated(matrix, basis, runner, is_first=not step)
            advance(width)
        image = gram_times(matrix, basis, rows, runner)
        advance(width)
    squares, rotation = _spectrum(products.inner(basis, image[:fitted], runner))
    if not len(squares):
        return np.zeros((rows, 1), np.float32), np.ones(1, np.float32)
    singular = np.sqrt(squares[:dimensions])
    rotation = rotation[:, :dimensions] * singular ** (-1 if power is None else power - 2)
    rotation *= fading(len(singular)) if svd.faded else 1
    reduced = products.matmul(image, rotation.astype(np.float32), runner, unit=power is not None)
    return reduced, singular.astype(np.float32)


def principal_components(rows: Array, count: int, runner: Runner, *, faded: bool = False) -> Array:
    """Return dense rows at length 1 along the commonest rows' principal axes, greatest first."""
    fitted = rows[: _USUAL.fit_rows]
    # One thread does this while the others wait, and numpy would do it in double precision.
    gram = products.inner(fitted, fitted, runner).astype(np.float32)
    kept = linalg.eigh(gram, driver="evd")[1][:, ::-1][:, : min(count, len(rows))].copy()
    return products.matmul(rows, kept * fading(kept.shape[1]) if faded else kept, runner, unit=True)


def project(
    space: Space, dimensions: int, runner: Runner, hashes: Array | None = None
) -> DenseSpace:
    """Return the space in at most `dimensions` dense ones. `hashes` are those of its words."""
    if isinstance(space, DenseSpace):
        if dimensions >= space.shape[1]:
            return space
        return DenseSpace(without_empty_rows(principal_components(space.base, dimensions, runner)))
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
