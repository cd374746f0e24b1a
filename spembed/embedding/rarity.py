"""Keep rare words from crowding common words' neighbour lists.

There are so many rare words, each with a noisy vector, that some land close to any word by chance.
So a rare word gives part of its length to a direction of its own, which lowers all its cosines.
"""

import numpy as np

from spembed.arrays import Array, unit_rows

OWN_DIMENSIONS = 44
OWN_LENGTH = 0.5
# The own length grows with the logarithm of the rank, between these two.
FIRST_RARE, FULLY_RARE = 8000, 25_000


def own_dimensions(rows: int) -> int:
    return OWN_DIMENSIONS if rows > FIRST_RARE else 0


def own_coordinates(part: slice, length: float = OWN_LENGTH) -> tuple[Array, Array]:
    """For some rows: the factor for their other coordinates, and their own ones."""
    ranks = np.arange(part.start, part.stop)
    growth = np.log(np.maximum(ranks, FIRST_RARE) / FIRST_RARE) / np.log(FULLY_RARE / FIRST_RARE)
    lengths = (length * np.minimum(growth, 1)).astype(np.float32)[:, None]
    # Skipping ahead gives a row the same direction whatever block it is in.
    bits = np.random.PCG64(0).advance(part.start).random_raw(len(ranks))
    signs = (bits[:, None] >> np.arange(OWN_DIMENSIONS, dtype=np.uint64) & 1).astype(np.float32)
    return np.sqrt(1 - lengths**2), lengths * unit_rows(signs - 0.5)


def with_own_coordinates(matrix: Array, part: slice) -> Array:
    """Some unit rows of a matrix, widened by `own_dimensions`."""
    if not own_dimensions(len(matrix)):
        return matrix[part]
    factors, own = own_coordinates(part)
    return np.hstack([matrix[part] * factors, own])
