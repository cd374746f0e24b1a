"""The records of a Parquet file."""

from collections.abc import Iterator

from spembed.errors import SpembedError, import_extra
from spembed.text.formats.document import Document
from spembed.text.formats.input_file import InputFile
from spembed.text.formats.records import cell_text, find_column, no_column, record_document


def claims(file: InputFile) -> bool:
    return file.head.startswith(b"PAR1") and b"\0" in file.head and bool(file.path)


def read(file: InputFile) -> Iterator[Document]:
    path, field = file.path, file.options.field
    library = import_extra("pyarrow.parquet", "parquet", f"Reading {path}")
    try:
        table = library.ParquetFile(path)
        columns = table.schema_arrow.names
        column = find_column(columns, field)
        if column is None:
            raise no_column(str(path), columns, field)
        for batch in table.iter_batches(1024):
            file.limit.count_unpacked(batch.nbytes)
            for record in batch.to_pylist():
                text = cell_text(record.pop(columns[column]), str(path))
                yield record_document(text, record.items(), file.options, file.account)
    except SpembedError:
        raise
    except (ValueError, OSError) as error:
        raise SpembedError(
            f"{path} is not a whole, uncompressed Parquet file ({error}). Write it again."
        ) from error
