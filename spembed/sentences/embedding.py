"""Write a vector for each document of an input, in bounded memory."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from spembed import progress
from spembed.arrays import Array
from spembed.errors import SpembedError, import_extra
from spembed.runner import Runner
from spembed.sentences.encoder import TextEncoder
from spembed.storage import npy
from spembed.storage.gate import Output
from spembed.storage.targets import is_stream
from spembed.text.rows import RowSources


@dataclass
class Embedded:
    """How many `documents` were written, in how many `dimensions`, and how many were `empty`."""

    documents: int
    dimensions: int
    empty: int


def check_output(output: Output) -> None:
    if output.path.suffix.lower() not in (".npy", ".parquet") or is_stream(output.path):
        raise SpembedError(f"{output.path} is no file for vectors. Name it .npy or .parquet.")
    if output.path.suffix.lower() == ".parquet":
        import_extra("pyarrow.parquet", "parquet", "Writing Parquet")


def _write_parquet(out: BinaryIO, parts: Iterable[tuple[list[str], Array]], width: int) -> None:
    import pyarrow
    from pyarrow import parquet

    vector = pyarrow.list_(pyarrow.float32(), width)
    schema = pyarrow.schema({"file": pyarrow.string(), "vector": vector})
    with parquet.ParquetWriter(out, schema, use_dictionary=["file"]) as writer:
        for files, vectors in parts:
            names = [name.encode("utf-8", "replace") for name in files]
            column = pyarrow.FixedSizeListArray.from_arrays(vectors.ravel(), width)
            writer.write_table(pyarrow.table([names, column], schema=schema))


def embed(encoder: TextEncoder, sources: RowSources, output: Output, runner: Runner) -> Embedded:
    """Write the vectors of an input's rows, and return how many there were."""
    done, files = Embedded(0, encoder.table.shape[1], 0), deque[str]()

    def texts(advance: progress.Advance) -> Iterator[str]:
        for file, text in sources.rows(advance):
            files.append(file)
            yield text

    def parts() -> Iterator[tuple[list[str], Array]]:
        with progress.task("Embedding", sources.total_bytes(), "B") as advance:
            for vectors in encoder.stream(texts(advance), runner):
                done.documents += len(vectors)
                done.empty += int(np.count_nonzero(~vectors.any(axis=1)))
                yield [files.popleft() for _ in vectors], vectors
        sources.account.warn()
        if not done.documents:
            raise SpembedError(f"There is no text in {sources.describe()}. Give some.")

    with output.open() as out:
        if output.path.suffix.lower() == ".parquet":
            _write_parquet(out, parts(), done.dimensions)
        else:
            with npy.appending(out, np.float32, (done.dimensions,)) as append:
                for _, vectors in parts():
                    append(vectors)
    return done
