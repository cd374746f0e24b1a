"""Write vectors in other tools' formats."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from xopen import xopen

from spembed.arrays import Array, slices
from spembed.errors import SpembedError, import_extra, unknown_choice
from spembed.model.scorers import Model
from spembed.options import MAX_DIMENSIONS, check_number
from spembed.progress import log
from spembed.runner import Runner, single_threaded_blas
from spembed.storage.gate import Output
from spembed.storage.tables import as_text_cell
from spembed.storage.targets import draft_folder, is_stream

DEFAULT_DIMENSIONS = 300
MAX_SPARSE_ENTRIES = 500_000_000
_PACKED = (".gz", ".bz2", ".xz", ".zst")
_BY_SUFFIX = {".bin": "word2vec-binary", ".npz": "scipy"}


def export_keys(model: Model) -> tuple[list[str], Array]:
    """Each lemma, then each form that reaches --min-count, with its row. No key holds a space."""
    forms, rows, counts = model.forms
    common = np.flatnonzero(
        counts >= (model.saved.record.settings["min_count"] if model.saved else 0)
    )
    entries = [*enumerate(model.words), *((rows[i], forms[i]) for i in common)]
    has_written = model.saved and model.saved.files.has("written")
    listed = model.saved.files.load_strings("written") if model.saved and has_written else []
    written, keyed = {model.lookup.fold(word): word for word in listed}, dict[str, int]()
    for row, word in entries:
        keyed.setdefault("_".join(written.get(word, word).split()) or "_", row)
    return list(keyed), np.array(list(keyed.values()))


def dense_matrix(model: Model, dim: int | None) -> Array:
    if dim is None and not model.space.axes_are_words:
        return model.space.base
    from spembed.numeric.svd import project

    wanted = DEFAULT_DIMENSIONS if dim is None else dim
    wanted = check_number("dim", wanted, 1, MAX_DIMENSIONS, whole=True)
    with single_threaded_blas():
        matrix = project(model.space, wanted, Runner.create()).base
    if model.space.axes_are_words:
        log.info(
            "The model is sparse, so it was projected to %d dimensions, which changes its "
            "similarities. The format scipy keeps them exactly.",
            matrix.shape[1],
        )
    return matrix


@contextmanager
def _packed_as_named(output: Output) -> Iterator[BinaryIO]:
    path = output.path
    with output.open() as out:
        if path.suffix.lower() not in _PACKED:
            yield out
            return
        with xopen(out, "wb", format=path.suffix.lower()[1:], threads=0) as packed:
            yield packed


def _number_lines(matrix: Array, rows: Array, separator: str) -> Iterator[str]:
    template = separator.join(["%.6g"] * matrix.shape[1]) + "\n"
    return (template % tuple(matrix[row].tolist()) for row in rows)


def _glove(output: Output, keys: list[str], rows: Array, matrix: Array, header: str = "") -> None:
    with _packed_as_named(output) as out:
        out.write(header.encode())
        for key, numbers in zip(keys, _number_lines(matrix, rows, " "), strict=True):
            out.write(f"{key} {numbers}".encode())


def _word2vec(output: Output, keys: list[str], rows: Array, matrix: Array) -> None:
    _glove(output, keys, rows, matrix, f"{len(keys)} {matrix.shape[1]}\n")


def _word2vec_binary(output: Output, keys: list[str], rows: Array, matrix: Array) -> None:
    with _packed_as_named(output) as out:
        out.write(f"{len(keys)} {matrix.shape[1]}\n".encode())
        for key, row in zip(keys, rows, strict=True):
            out.write(key.encode() + b" " + matrix[row].astype("<f4").tobytes() + b"\n")


@contextmanager
def _with_labels(output: Output, ending: str, lines: list[str]) -> Iterator[BinaryIO]:
    """Write a file, and its rows' words beside it."""
    labels = output.path.with_name(output.path.stem + ending)
    with output.open_all([output.path, labels]) as (numbers, words):
        words.write("\n".join([*lines, ""]).encode())
        yield numbers
    log.info("The rows' words are in %s.", labels)


def _projector(output: Output, keys: list[str], rows: Array, matrix: Array) -> None:
    with _with_labels(output, ".metadata.tsv", list(map(as_text_cell, keys))) as numbers:
        numbers.writelines(line.encode() for line in _number_lines(matrix, rows, "\t"))


def _spacy(output: Output, keys: list[str], rows: Array, matrix: Array, language: str) -> None:
    path, spacy = output.path, import_extra("spacy", "spacy", "The format spacy")
    if path.is_file() or (any(path.glob("*")) and not (path / "vocab").is_dir()):
        raise SpembedError(f"{path} exists and is no spaCy folder. Give the name of a new folder.")
    try:
        pipeline = spacy.blank(language)
    except ImportError:
        pipeline = spacy.blank("xx")
    pipeline.vocab.vectors = spacy.vectors.Vectors(
        strings=pipeline.vocab.strings, data=np.array(matrix)
    )
    for key, row in zip(keys, rows.tolist(), strict=True):
        pipeline.vocab.vectors.add(pipeline.vocab.strings.add(key), row=row)
    with draft_folder(path) as scratch:
        pipeline.to_disk(draft := scratch / "pipeline")
        output.write_folder(draft)


def _scipy(model: Model, output: Output) -> tuple[int, int]:
    from scipy import sparse

    space, (keys, rows) = model.space, export_keys(model)
    blocks, entries = [], 0
    for part in slices(len(rows), 1024):
        blocks.append(space.sparse_rows(rows[part]))
        if (entries := entries + blocks[-1].nnz) > MAX_SPARSE_ENTRIES:
            raise SpembedError(
                f"The smoothed matrix has over {MAX_SPARSE_ENTRIES:,} entries. Build with fewer "
                "--neighbours, or export a dense format."
            )
    matrix = sparse.vstack(blocks, format="csr")
    with _with_labels(output, ".vocabulary.txt", keys) as numbers:
        sparse.save_npz(numbers, matrix, compressed=False)
    return matrix.shape


_FILE_WRITERS: dict[str, Callable[[Output, list[str], Array, Array], None]] = {
    "word2vec": _word2vec,
    "word2vec-binary": _word2vec_binary,
    "glove": _glove,
    "projector": _projector,
}
FORMATS = (*_FILE_WRITERS, "spacy", "scipy")


def export(
    model: Model, path: Path, format: str | None, dim: int | None, *, force: bool
) -> tuple[int, int]:
    is_packed = path.suffix.lower() in _PACKED
    suffix = (Path(path.stem) if is_packed else path).suffix.lower()
    output = Output(path, "vectors", force)
    if format is None:
        output.check_suffix(suffix, _BY_SUFFIX, f"Give a --format: {', '.join(FORMATS)}.")
    format = format or _BY_SUFFIX.get(suffix, "word2vec")
    if format not in FORMATS:
        raise unknown_choice("format", format, FORMATS)
    if (is_packed or is_stream(path)) and format in ("projector", "spacy", "scipy"):
        raise SpembedError(f"The format {format} is several files. Give a name other than {path}.")
    if format == "scipy":
        if dim is not None:
            raise SpembedError(f"The format scipy is not projected. Leave out --dim {dim}.")
        return _scipy(model, output)
    matrix, (keys, rows) = dense_matrix(model, dim), export_keys(model)
    if format == "spacy":
        if model.saved and not model.saved.record.keep_case:  # spaCy looks a word up as written.
            cased = {
                case(key): row
                for case in (str.upper, str.capitalize, str)
                for key, row in zip(keys, rows, strict=True)
            }
            typed, typed_rows = list(cased), np.array(list(cased.values()))
        else:
            typed, typed_rows = keys, rows
        _spacy(
            output, typed, typed_rows, matrix, model.saved.record.language if model.saved else "xx"
        )
    else:
        _FILE_WRITERS[format](output, keys, rows, matrix)
    return len(keys), matrix.shape[1]
