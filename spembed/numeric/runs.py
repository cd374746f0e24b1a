"""Runs: int64 rows of (key, count) or (key, count, first, last), sorted by distinct keys."""

from collections import deque
from collections.abc import Iterable

import numpy as np

from spembed.arrays import Array, Integer
from spembed.numeric.jit import kernel

KEY, COUNT, FIRST, LAST = range(4)


@kernel
def _fill_run(keys: Array, run: Array) -> None:
    """Fill run: (distinct, 2) with the counts of the sorted keys: (n,)."""
    row = 0
    for i in range(len(keys)):  # Without branches: each key's last copy leaves its end behind.
        row += i > 0 and keys[i] != keys[i - 1]
        run[np.uint64(row), KEY] = keys[i]
        run[np.uint64(row), COUNT] = i + 1
    for row in range(len(run) - 1, 0, -1):
        run[row, COUNT] -= run[row - 1, COUNT]


def _count_sorted(keys: Array) -> Array:
    # numpy asks the system for large pages, and numba does not.
    run = np.empty((np.count_nonzero(keys[1:] != keys[:-1]) + (len(keys) > 0), 2), np.int64)
    _fill_run(keys, run)
    return run


def count_keys(keys: Array) -> Array:
    """Return the run of some keys. Sorts them in place."""
    keys.sort()
    return _count_sorted(keys)


def count_placed_keys(keys: Array, positions: Array) -> Array:
    """Return the run of some keys, with the least and greatest position of each."""
    order = np.argsort(keys)
    counted = _count_sorted(keys[order])
    starts = np.cumsum(counted[:, COUNT]) - counted[:, COUNT]
    placed = positions[order]
    ends = [extreme.reduceat(placed, starts) for extreme in (np.minimum, np.maximum)]
    return np.column_stack([counted, *ends])


@kernel
def _merge_counts(left: Array, right: Array, merged: Array) -> tuple[Integer, ...]:
    """Merge flattened (n, 2) runs until one ends. Returns how far each of the three got."""
    one = np.uint64(1)
    i = j = k = np.uint64(0)
    while (i < np.uint64(len(left))) & (j < np.uint64(len(right))):
        # Keys are not negative, so a difference's sign bit compares them.
        skip_left, skip_right = (right[j] - left[i]) >> 63, (left[i] - right[j]) >> 63
        merged[k] = left[i] & ~skip_left | right[j] & skip_left
        merged[k + one] = (left[i + one] & ~skip_left) + (right[j + one] & ~skip_right)
        i += np.uint64(2 & ~skip_left)
        j += np.uint64(2 & ~skip_right)
        k += np.uint64(2)
    return np.int64(i), np.int64(j), np.int64(k)


@kernel
def _merge_placed(left: Array, right: Array, merged: Array) -> tuple[Integer, ...]:
    """Merge flattened (n, 4) runs until one ends. Returns how far each of the three got."""
    i = j = k = 0
    while i < len(left) and j < len(right):
        from_left, from_right = left[i] <= right[j], right[j] <= left[i]
        for column in range(4):
            merged[k + column] = left[i + column] if from_left else right[j + column]
        if from_left and from_right:
            merged[k + COUNT] += right[j + COUNT]
            merged[k + FIRST] = min(left[i + FIRST], right[j + FIRST])
            merged[k + LAST] = max(left[i + LAST], right[j + LAST])
        i, j, k = i + 4 * from_left, j + 4 * from_right, k + 4
    return i, j, k


def _merge_two(left: Array, right: Array) -> Array:
    width = left.shape[1]
    left, right = left.reshape(-1), right.reshape(-1)
    merged = np.empty(len(left) + len(right), np.int64)
    i, j, k = (_merge_counts if width == 2 else _merge_placed)(left, right, merged)
    rest = left[i:] if i < len(left) else right[j:]
    merged[k : k + len(rest)] = rest
    return merged[: k + len(rest)].reshape(-1, width)


def merge_runs(runs: Iterable[Array]) -> Array:
    """Merge one or more runs, as a balanced tree."""
    queue = deque(runs)
    while len(queue) > 1:
        queue.append(_merge_two(queue.popleft(), queue.popleft()))
    return queue[0]
