"""The records of a Parquet file."""

from collections.abc import Iterator
from typing import Any

from spembed.errors import SpembedError, import_extra
from spembed.text.formats.document import Document
from spembed.text.formats.input_file import InputFile
from spembed.text.formats.records import cell_text, find_column, no_column, record_document


def can_read(file: InputFile) -> bool:
    return file.head.startswith(b"PAR1") and b"\0" in file.head and bool(file.path)


def _in_microseconds(kind: Any, arrow: Any) -> Any:
    """Return a column's type without nanoseconds, which Python's own times cannot hold."""

    def inner(field: Any) -> Any:
        return field.with_type(_in_microseconds(field.type, arrow))

    if arrow.types.is_struct(kind):
        return arrow.struct(list(map(inner, kind)))
    if arrow.types.is_list(kind) or arrow.types.is_large_list(kind):
        return arrow.large_list(inner(kind.value_field))
    if getattr(kind, "unit", "") != "ns":
        return kind
    if arrow.types.is_timestamp(kind):
        return arrow.timestamp("us", kind.tz)
    return arrow.time64("us") if arrow.types.is_time(kind) else arrow.duration("us")


def read(file: InputFile) -> Iterator[Document]:
    path, field = file.path, file.options.field
    library = import_extra("pyarrow.parquet", "parquet", f"Reading {path}")
    arrow = import_extra("pyarrow", "parquet", f"Reading {path}")
    try:
        table = library.ParquetFile(path)
        columns = table.schema_arrow.names
        column = find_column(columns, field)
        if column is None:
            raise no_column(str(path), columns, field)
        coarser = arrow.schema(_in_microseconds(arrow.struct(table.schema_arrow), arrow))
        for batch in table.iter_batches(1024):
            file.limit.count_unpacked(batch.nbytes)
            for record in batch.cast(coarser, safe=False).to_pylist():
                text = cell_text(record.pop(columns[column]), str(path))
                yield record_document(text, record.items(), file.options, file.account)
    except SpembedError:
        raise
    except (ValueError, OSError) as error:
        raise SpembedError(
            f"{path} is not a whole, uncompressed Parquet file ({error}). Write it again."
        ) from error
