"""Runs: int64 rows of (key, count) or (key, count, first, last), sorted by distinct keys."""

from collections import deque
from collections.abc import Iterable

import numpy as np

from spembed.arrays import Array
from spembed.compute.jit import kernel

KEY, COUNT, FIRST, LAST = range(4)


@kernel
def _count_sorted(keys: Array) -> Array:
    distinct = min(1, len(keys))
    for i in range(1, len(keys)):
        distinct += keys[i] != keys[i - 1]
    run = np.empty((distinct, 2), np.int64)
    row = 0
    for i in range(len(keys)):  # Without branches: each key's last copy leaves its end behind.
        row += i > 0 and keys[i] != keys[i - 1]
        run[np.uint64(row), KEY] = keys[i]
        run[np.uint64(row), COUNT] = i + 1
    for row in range(distinct - 1, 0, -1):
        run[row, COUNT] -= run[row - 1, COUNT]
    return run


def count_keys(keys: Array) -> Array:
    """The run of some keys. Sorts them in place."""
    keys.sort()
    return _count_sorted(keys)


def count_placed_keys(keys: Array, positions: Array) -> Array:
    """The run of some keys, with the least and greatest position of each."""
    order = np.argsort(keys)
    counted = _count_sorted(keys[order])
    starts = np.cumsum(counted[:, COUNT]) - counted[:, COUNT]
    placed = positions[order]
    ends = [extreme.reduceat(placed, starts) for extreme in (np.minimum, np.maximum)]
    return np.column_stack([counted, *ends])


@kernel
def _merge_two(left: Array, right: Array, width: int) -> Array:
    """Merge two flattened runs."""
    merged = np.empty(len(left) + len(right), np.int64)
    step, one = np.uint64(width), np.uint64(1)
    i = j = k = np.uint64(0)
    while i < np.uint64(len(left)) and j < np.uint64(len(right)):
        from_left, from_right = left[i] <= right[j], right[j] <= left[i]
        merged[k] = min(left[i], right[j])
        merged[k + one] = left[i + one] * from_left + right[j + one] * from_right
        if width > FIRST:
            a, b, out = np.int64(i), np.int64(j), np.int64(k)
            if from_left and from_right:
                merged[out + FIRST] = min(left[a + FIRST], right[b + FIRST])
                merged[out + LAST] = max(left[a + LAST], right[b + LAST])
            else:
                merged[out + FIRST] = left[a + FIRST] if from_left else right[b + FIRST]
                merged[out + LAST] = left[a + LAST] if from_left else right[b + LAST]
        i += step * np.uint64(from_left)
        j += step * np.uint64(from_right)
        k += step
    rest = left[i:] if i < np.uint64(len(left)) else right[j:]
    for value in rest:
        merged[k] = value
        k += one
    return merged[:k]


def merge_runs(runs: Iterable[Array]) -> Array:
    """Merge one or more runs, as a balanced tree."""
    queue = deque(runs)
    width = queue[0].shape[1]
    while len(queue) > 1:
        pair = queue.popleft().reshape(-1), queue.popleft().reshape(-1)
        queue.append(_merge_two(*pair, width).reshape(-1, width))
    return queue[0]
