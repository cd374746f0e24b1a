"""NumPy's files, mapped without pickle and without holding a descriptor for each."""

import ctypes
import io
import mmap
import os
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any, BinaryIO

import numpy as np

from spembed.arrays import Array, read_only

# Python 3.11 fails now and then if two threads parse literals at once, as numpy does for a header.
PARSING_LITERAL = Lock()
_HEADER_BYTES = 4096


@cache
def _c_library() -> Any:
    library, address, size = ctypes.CDLL(None, use_errno=True), ctypes.c_void_p, ctypes.c_size_t
    library.mmap.argtypes = address, size, *[ctypes.c_int] * 3, ctypes.c_long
    library.mmap.restype, library.munmap.argtypes = ctypes.c_ssize_t, (address, size)
    return library


def mapped(path: Path) -> Array:
    """Return a file's bytes, mapped read-only.

    Python's mmap keeps a descriptor for each map, and a large model has thousands of files.
    """
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        if not size:
            return np.empty(0, np.uint8)
        if os.name != "posix":
            return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
        address = _c_library().mmap(None, size, mmap.PROT_READ, mmap.MAP_SHARED, file.fileno(), 0)
    if address == -1:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(path))
    memory = (ctypes.c_uint8 * size).from_address(address)
    weakref.finalize(memory, _c_library().munmap, address, size).atexit = False
    return np.frombuffer(memoryview(memory).toreadonly(), np.uint8)


def parsed(content: Array) -> Array:
    """Return the array that a file's bytes hold, as a read-only view of them."""
    header = io.BytesIO(content[:_HEADER_BYTES].tobytes())
    np.lib.format.read_magic(header)
    with PARSING_LITERAL:
        shape, by_columns, kind = np.lib.format.read_array_header_1_0(header)
    values = np.frombuffer(content, kind, offset=header.tell())
    return read_only(values.reshape(shape, order="F" if by_columns else "C"))


@contextmanager
def appending(
    out: BinaryIO, dtype: Any, row_shape: tuple[int, ...]
) -> Iterator[Callable[[Array], None]]:
    """Yield a function that adds rows to an array in an empty file."""
    header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": (0, *row_shape)}
    rows = 0

    def append(piece: Array) -> None:
        nonlocal rows
        out.write(np.ascontiguousarray(piece, dtype).reshape(-1).view(np.uint8).data)
        rows += len(piece)

    # numpy pads the header so that the length can be filled in afterwards.
    np.lib.format.write_array_header_1_0(out, header)
    yield append
    out.seek(0)
    np.lib.format.write_array_header_1_0(out, {**header, "shape": (rows, *row_shape)})
