"""Cut a stream of text into shards, never inside a token."""

from collections.abc import Iterable, Iterator

import numpy as np

from spembed.arrays import Array
from spembed.text.tokens.tokenizer import MAX_TOKEN_BYTES, find_tokens

SHARD_BYTES = 1 << 24
TILE_BYTES = 1 << 21
_LOOKAHEAD = 1 << 16


def _character_start(text: bytes, at: int) -> int:
    while at < len(text) and text[at] & 0xC0 == 0x80:
        at += 1
    return at


def _cut_after(text: bytes, size: int) -> int:
    """Return a place soon after `size` where both sides keep their tokens."""
    if line_end := text.find(b"\n", size, size + min(size // 16, _LOOKAHEAD)) + 1:
        return line_end
    if space := text.find(b" ", size, size + _LOOKAHEAD) + 1:
        return space
    start = _character_start(text, size)
    window = text[start : start + _LOOKAHEAD]
    if len(window) < _LOOKAHEAD - 4:
        return len(text)
    starts, ends = find_tokens(np.frombuffer(window, np.uint8))
    if len(starts) >= 5:  # The window's edges can mislead about two tokens each.
        return start + int(starts[2])
    # All that is left is a long gap or an overlong token, and either can be halved.
    edges = np.sort(np.concatenate([[0, len(window)], starts, ends]))
    widest = int(np.argmax(np.diff(edges)))
    assert edges[widest + 1] - edges[widest] > 4 * MAX_TOKEN_BYTES
    return _character_start(text, start + int(edges[widest] + edges[widest + 1]) // 2)


def cut_shards(blocks: Iterable[bytes], size: int) -> Iterator[memoryview]:
    """Regroup blocks of UTF-8 into shards of about `size` bytes."""
    held: list[bytes] = []
    held_bytes = 0
    for block in blocks:
        held.append(block)
        held_bytes += len(block)
        while held_bytes > size + _LOOKAHEAD:
            shard, rest = _split(b"".join(held), size)
            held, held_bytes = [rest], len(rest)
            yield shard
    rest = b"".join(held)
    while rest:
        shard, rest = _split(rest, size)
        yield shard


def tiles(text: Array, size: int) -> Iterator[slice]:
    """Cut a shard further, into parts that stay in the processor's cache."""
    start = 0
    while start < len(text):
        ahead = text[start + size : start + size + _LOOKAHEAD].tobytes()
        stop = min(len(text), start + size + _cut_after(ahead, 0))
        yield slice(start, stop)
        start = stop


def _split(text: bytes, size: int) -> tuple[memoryview, bytes]:
    cut = _cut_after(text, size)
    return memoryview(text)[:cut], text[cut:]
