"""Read anyone's vectors: word2vec text and binary, GloVe, and fastText's `.vec`."""

import re
import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np

from spembed.arrays import Array
from spembed.errors import SpembedError, shown
from spembed.storage.decoding import check_encoding, decoded, opened

MAX_FILE_DIMENSIONS = 100_000
MAX_KEY_BYTES = 10_000
_MAX_LINE = 40 * MAX_FILE_DIMENSIONS
_HEADER = re.compile(r"\s*([0-9]{1,12})[ \t]+([0-9]{1,12})\s*")
_SEPARATOR = re.compile("[ \t]+")


def _fault(path: Path, place: str, cause: str) -> SpembedError:
    return SpembedError(
        f"{path}, {place}: {cause}. Export or download the vectors again, as word2vec text or "
        "binary, GloVe or fastText .vec."
    )


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _text_rows(stream: IO[str], path: Path) -> Iterator[tuple[str, Array]]:
    numbered = enumerate(iter(lambda: stream.readline(_MAX_LINE), ""), 1)
    lines = ((number, line) for number, line in numbered if line.strip())
    number, first = next(lines, (1, ""))
    if header := _HEADER.fullmatch(first):
        promised, width = map(int, header.groups())
    else:
        promised, width = None, len(_SEPARATOR.split(first.strip(" \t\n"))) - 1
        lines = chain([(number, first)], lines)  # type: ignore[assignment]
    if not 1 <= width <= MAX_FILE_DIMENSIONS:
        raise _fault(path, f"line {number}", f"{shown(first.strip())} is no header and no vector")
    count = 0
    for number, line in lines:
        cells = list(filter(None, line.rstrip("\n").replace("\t", " ").split(" ")))
        if len(cells) == width and line[0].isspace() and all(map(_is_number, cells)):
            cells.insert(0, " ")  # Its key was white space.
        # Some published GloVe keys hold spaces.
        if len(cells) <= width or (len(cells) > width + 1 and _is_number(cells[-width - 1])):
            cause = f"it has {len(cells) - 1} numbers, where the others have {width}"
            raise _fault(path, f"line {number}", cause + ": the file is ragged or truncated")
        try:
            values = np.array(cells[-width:], np.float64)
        except ValueError as error:
            raise _fault(path, f"line {number}", f"a value is no number ({error})") from error
        if not (np.abs(values) < 1e15).all():
            raise _fault(path, f"line {number}", "a value is NaN, infinite or huge")
        count += 1
        yield " ".join(cells[:-width]), values.astype(np.float32)
    if promised not in (None, count):
        cause = f"the header promises {promised} words, but the file has {count}: it is truncated"
        raise _fault(path, f"line {number}", cause if count < (promised or 0) else cause[:-17])


def _binary_rows(
    stream: IO[bytes], path: Path, words: int, width: int, encoding: str
) -> Iterator[tuple[str, Array]]:
    stream.readline()
    held, at = b"", 0
    for number in range(1, words + 1):
        if len(held) - at < MAX_KEY_BYTES + 4 * width:
            held, at = held[at:] + stream.read(1 << 22), 0
        space = held.find(b" ", at, at + MAX_KEY_BYTES)
        if space < 0 or space + 1 + 4 * width > len(held):
            cause = f"the header promises {words} words, but the file is truncated here"
            raise _fault(path, f"word {number} (line {number + 1})", cause)
        values = np.frombuffer(held, "<f4", width, space + 1).copy()
        if not (np.isfinite(values).all() and np.abs(values).max() < 1e15):
            raise _fault(path, f"word {number}", "a value is NaN, infinite or huge")
        yield held[at:space].lstrip(b"\n").decode(encoding, "replace"), values
        at = space + 1 + 4 * width
    if (held[at:] + stream.read(16)).strip():
        raise _fault(path, f"word {words + 1}", f"the header promises only {words} words")


def _binary_header(head: bytes) -> tuple[int, int] | None:
    first, _, rest = head.partition(b"\n")
    header = _HEADER.fullmatch(first.decode("latin-1"))
    if not header or not 1 <= int(header[2]) <= MAX_FILE_DIMENSIONS:
        return None
    values = rest.partition(b" ")[2]
    cells = values.partition(b"\n")[0].decode("latin-1").split()
    is_text = (
        bool(cells) and re.fullmatch("[ -~]+", " ".join(cells)) and any(map(_is_number, cells))
    )
    # A few floats can spell a digit and a line end by chance, but not the lines after it too.
    second = values.partition(b"\n")[2].partition(b"\n")[0].partition(b" ")[2]
    is_text = is_text and not re.search(rb"[\0-\x08\x0e-\x1b]", second)
    return None if is_text or not values else (int(header[1]), int(header[2]))


def _rows(path: Path, encoding: str | None) -> Iterator[tuple[str, Array]]:
    check_encoding(encoding or "utf-8")
    with opened(path, "vector file") as (head, stream):
        if header := _binary_header(head):
            yield from _binary_rows(stream, path, *header, encoding or "utf-8")
        else:
            with decoded(head, stream, str(path), encoding, insist=False) as text:
                yield from _text_rows(text.stream, path)


def read_vector_file(path: Path, encoding: str | None = None) -> tuple[list[str], Array]:
    """Return a file's words and vectors.

    The rows pass through a temporary file, so that a large one is never twice in memory.
    """
    words = []
    with tempfile.TemporaryFile() as spool:
        for word, vector in _rows(path, encoding):
            words.append(word)
            spool.write(vector.data)
        if not words:
            raise _fault(path, "line 1", "it holds no vector")
        spool.flush()
        return words, np.asarray(np.memmap(spool, np.float32, "c").reshape(len(words), -1))
