"""One column of a Parquet file."""

from collections.abc import Iterator
from pathlib import Path

from spembed.errors import SpembedError, import_extra
from spembed.formats.document import Document
from spembed.formats.records import cell_text, find_column, laid_out, no_column


def _column(path: Path | None, field: str | None) -> Iterator[str]:
    library = import_extra("pyarrow.parquet", "parquet", f"Reading {path}")
    try:
        file = library.ParquetFile(path)
        columns = file.schema_arrow.names
        column = find_column(columns, field)
        if column is None:
            raise no_column(str(path), columns, field)
        for batch in file.iter_batches(1024, columns=[columns[column]]):
            for value in batch.column(0).to_pylist():
                yield cell_text(value, str(path)) + "\n"
    except SpembedError:
        raise
    except (ValueError, OSError) as error:
        raise SpembedError(
            f"{path} is not a whole, uncompressed Parquet file ({error}). Write it again."
        ) from error


def claims(document: Document) -> bool:
    return document.head.startswith(b"PAR1") and b"\0" in document.head and bool(document.path)


def read(document: Document) -> Iterator[str]:
    return laid_out(_column(document.path, document.options.field), document.options)
