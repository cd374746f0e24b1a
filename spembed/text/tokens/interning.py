"""A hash table that numbers byte strings in the order in which they first appear."""

import numpy as np

from spembed.arrays import Array, Integer, read_only
from spembed.numeric.jit import kernel

PADDING = 16
_BATCH = 512
_HEAD, _TAIL, _MISSED = range(3)
_LOW_BYTES = np.array([divmod((1 << 8 * size) - 1, 1 << 64)[::-1] for size in range(17)], np.uint64)
_ODD, _OTHER_ODD = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)


@kernel
def _slot(head: np.uint64, tail: np.uint64, mask: np.uint64) -> np.uint64:
    mixed = (head ^ (head >> np.uint64(29))) * _ODD + tail
    return ((mixed ^ (mixed >> np.uint64(32))) * _OTHER_ODD >> np.uint64(32)) & mask


@kernel
def _first_guesses(
    octets: Array, starts: Array, ends: Array, slots: Array, keys: Array, ids: Array, work: Array
) -> int:
    """Look in each string's first slot, and list in work[_MISSED] those not found there.

    Short loops without branches let the processor wait for many cache misses at once.
    """
    lemmas, tails, missed = work[_HEAD], work[_TAIL], work[_MISSED]
    mask, count = np.uint64(len(slots) - 1), 0
    for token in range(len(starts)):
        start = np.uint64(starts[token])
        length = min(np.uint64(ends[token]) - start, np.uint64(16))
        # No token holds a NUL, so two padded integers spell any string of up to 15 bytes.
        lemmas[token] = octets[start] & _LOW_BYTES[length, 0]
        tails[token] = octets[start + np.uint64(8)] & _LOW_BYTES[length, 1]
        missed[token] = _slot(lemmas[token], tails[token], mask)
    for token in range(len(starts)):
        ids[token] = slots[missed[token]] - 1
    for token in range(len(starts)):
        entry = np.uint32(ids[token] + (ids[token] < 0))
        differs = (keys[entry, 0] ^ lemmas[token]) | (keys[entry, 1] ^ tails[token])
        missed[np.uint64(count)] = token
        count += (differs != 0) | (ids[token] < 0) | (ends[token] - starts[token] > 15)
    return count


@kernel
def _intern(
    text: Array,
    octets: Array,
    starts: Array,
    ends: Array,
    ids: Array,
    slots: Array,
    keys: Array,
    offsets: Array,
    blob: Array,
    size: int,
) -> tuple[Integer, int]:
    """Fill ids: (n,) until the table is full. Returns how many are done, and the table's size.

    text: (bytes,) with starts, ends: (n,). slots: (4 * capacity,). keys: (capacity, 2).
    """
    mask, work = np.uint64(len(slots) - 1), np.empty((3, _BATCH), np.uint64)
    for first in range(0, len(starts), _BATCH):
        batch = slice(first, first + _BATCH)
        for miss in range(
            _first_guesses(octets, starts[batch], ends[batch], slots, keys, ids[batch], work)
        ):
            within = np.int64(work[_MISSED, miss])
            token, head, tail = first + within, work[_HEAD, within], work[_TAIL, within]
            start, length = np.int64(starts[token]), np.int64(ends[token]) - np.int64(starts[token])
            if length > 15:
                for at in range(start + 15, start + length):
                    tail = (tail ^ np.uint64(text[at])) * _ODD
                    tail ^= tail >> np.uint64(32)
                tail |= np.uint64(1 << 63)
            slot = _slot(head, tail, mask)
            while slots[slot]:
                entry = slots[slot] - 1
                same = (keys[entry, 0] == head) & (keys[entry, 1] == tail)
                if same and length > 15:
                    same = offsets[entry + 1] - offsets[entry] - 1 == length
                    for at in range(length if same else 0):
                        same &= blob[offsets[entry] + at] == text[start + at]
                if same:
                    break
                slot = (slot + np.uint64(1)) & mask
            if not slots[slot]:
                used = offsets[size]
                if size == len(keys) or used + length >= len(blob):
                    return token, size
                for at in range(length):
                    blob[used + at] = text[start + at]
                blob[used + length] = 0x20
                keys[size, 0], keys[size, 1] = head, tail
                size += 1
                offsets[size] = used + length + 1
                slots[slot] = size
            ids[token] = slots[slot] - 1
    return len(starts), size


@kernel
def _rehash(keys: Array, slots: Array) -> None:
    """Enter keys: (n, 2) in the empty slots: (a power of two,)."""
    mask = np.uint64(len(slots) - 1)
    for entry in range(len(keys)):
        slot = _slot(keys[entry, 0], keys[entry, 1], mask)
        while slots[slot]:
            slot = (slot + np.uint64(1)) & mask
        slots[slot] = entry + 1


@kernel
def _gather(blob: Array, starts: Array, ends: Array, size: int) -> Array:
    """Return the strings starts, ends: (n,) of blob: (bytes,), as a blob of that size."""
    out, used = np.empty(size, np.uint8), 0
    for entry in range(len(starts)):
        for at in range(starts[entry], ends[entry] + 1):
            out[used] = blob[at]
            used += 1
    return out


@kernel
def _bounds(blob: Array, bounds: Array) -> None:
    """Write where each string of blob: (bytes,) but the first starts to bounds: (strings + 2,)."""
    count = np.uint64(1)
    for at in range(len(blob)):
        bounds[count] = at + 1
        count += np.uint64(blob[at] == 0x20)


def spans(blob: Array) -> tuple[Array, Array]:
    """Return where each string of a blob starts and ends.

    In a blob, a space follows each string.
    """
    bounds = np.zeros(np.count_nonzero(blob == 0x20) + 2, np.int64)
    _bounds(read_only(blob), bounds)
    return bounds[:-2], bounds[1:-1] - 1


def select(blob: Array, chosen: Array) -> Array:
    """Return a blob of the chosen strings, in that order."""
    starts, ends = (offsets[chosen] for offsets in spans(blob))
    return _gather(read_only(blob), starts, ends, int(np.sum(ends + 1 - starts)))


def strings(blob: Array) -> list[str]:
    return blob.tobytes().decode("utf-8", "replace").split(" ")[:-1]


def _grown(array: Array, length: int) -> Array:
    larger = np.empty((length, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


class StringTable:
    def __init__(self, capacity: int = 1 << 10) -> None:
        capacity = 1 << max(capacity - 1, 1).bit_length()
        self.size = 0
        self._slots = np.zeros(4 * capacity, np.int32)
        self._keys = np.empty((capacity, 2), np.uint64)
        self._offsets = np.zeros(capacity + 1, np.int64)
        self._blob = np.empty(16 * capacity, np.uint8)

    @property
    def blob(self) -> Array:
        return self._blob[: self._offsets[self.size]]

    def content_order(self) -> Array:
        """Return the strings' ids in an order that depends on their bytes alone."""
        lemmas, tails = self._keys[: self.size].T
        return np.argsort((lemmas ^ lemmas >> np.uint64(29)) * _ODD + tails * _OTHER_ODD)

    def add_spans(self, padded: Array, starts: Array, ends: Array) -> Array:
        """Return the ids of some spans of a text that goes on for PADDING bytes after them."""
        octets: Array = np.ndarray((len(padded) - 7,), "<u8", padded, strides=(1,))
        ids = np.empty(len(starts), np.int32)
        done = 0
        while True:
            table = self._slots, self._keys, self._offsets, self._blob, self.size
            more, self.size = _intern(
                padded, octets, starts[done:], ends[done:], ids[done:], *table
            )
            done += int(more)
            if done == len(ids):
                return ids
            self._grow()

    def add_blob(self, blob: Array) -> Array:
        kind = np.uint32 if len(blob) < 1 << 32 else np.int64
        starts, ends = (offsets.astype(kind) for offsets in spans(blob))
        return self.add_spans(np.pad(blob, (0, PADDING)), starts, ends)

    def _grow(self) -> None:
        if self.size < len(self._keys):
            self._blob = _grown(self._blob, 2 * len(self._blob))
            return
        self._slots = np.zeros(8 * self.size, np.int32)
        _rehash(self._keys, self._slots)
        self._keys = _grown(self._keys, 2 * self.size)
        self._offsets = _grown(self._offsets, 2 * self.size + 1)
