"""Write vectors in other tools' formats."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from spembed.arrays import Array, slices
from spembed.embedding.spaces import DenseSpace
from spembed.errors import SpembedError, import_extra, unknown_choice
from spembed.files.storage import atomic_file, check_parent
from spembed.files.tables import as_text_cell
from spembed.progress import log
from spembed.settings import MAX_DIMENSIONS, check_number

if TYPE_CHECKING:
    from spembed.vectors.model import Vectors

DEFAULT_DIMENSIONS = 300
MAX_SPARSE_ENTRIES = 500_000_000


def export_keys(vectors: "Vectors") -> tuple[list[str], Array]:
    """Each lemma, then each form that reaches --min-count, with its row. No key holds a space."""
    forms, rows, counts = vectors._forms
    common = np.flatnonzero(counts >= (vectors.settings.get("min_count") or 0))
    entries = [*enumerate(vectors.index_to_key), *((rows[i], forms[i]) for i in common)]
    keyed: dict[str, int] = {}
    for row, word in entries:
        keyed.setdefault("_".join(word.split()) or "_", row)
    return list(keyed), np.array(list(keyed.values()))


def dense_matrix(vectors: "Vectors", dim: int | None) -> Array:
    if dim is None and isinstance(vectors._space, DenseSpace):
        return vectors._space.matrix
    from spembed.compute.runner import Runner, single_threaded_blas
    from spembed.embedding.svd import project

    wanted = DEFAULT_DIMENSIONS if dim is None else dim
    wanted = check_number("dim", wanted, 1, MAX_DIMENSIONS, whole=True)
    with single_threaded_blas():
        matrix = project(vectors._space, wanted, Runner.create()).matrix
    if not isinstance(vectors._space, DenseSpace):
        log.info(
            "The model is sparse, so it was projected to %d dimensions, which changes its "
            "similarities. The format scipy keeps them exactly.",
            matrix.shape[1],
        )
    return matrix


def _number_lines(matrix: Array, rows: Array, separator: str) -> Iterator[str]:
    template = separator.join(["%.6g"] * matrix.shape[1]) + "\n"
    return (template % tuple(matrix[row].tolist()) for row in rows)


def _glove(path: Path, keys: list[str], rows: Array, matrix: Array, header: str = "") -> None:
    with atomic_file(path) as out:
        out.write(header.encode())
        for key, numbers in zip(keys, _number_lines(matrix, rows, " "), strict=True):
            out.write(f"{key} {numbers}".encode())


def _word2vec(path: Path, keys: list[str], rows: Array, matrix: Array) -> None:
    _glove(path, keys, rows, matrix, f"{len(keys)} {matrix.shape[1]}\n")


def _word2vec_binary(path: Path, keys: list[str], rows: Array, matrix: Array) -> None:
    with atomic_file(path) as out:
        out.write(f"{len(keys)} {matrix.shape[1]}\n".encode())
        for key, row in zip(keys, rows, strict=True):
            out.write(key.encode() + b" " + matrix[row].astype("<f4").tobytes() + b"\n")


def _projector(path: Path, keys: list[str], rows: Array, matrix: Array) -> None:
    labels = path.with_name(f"{path.stem}.metadata.tsv")
    with atomic_file(labels) as words, atomic_file(path) as numbers:
        words.write("".join(f"{as_text_cell(key)}\n" for key in keys).encode())
        words.flush()
        numbers.writelines(line.encode() for line in _number_lines(matrix, rows, "\t"))
    log.info("The words are in %s.", labels)


def _spacy(path: Path, keys: list[str], rows: Array, matrix: Array, language: str) -> None:
    spacy = import_extra("spacy", "spacy", "The format spacy")
    if path.is_file() or (any(path.glob("*")) and not (path / "vocab" / "key2row").exists()):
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
    with tempfile.TemporaryDirectory(dir=path.absolute().parent, suffix=".sp.part") as scratch:
        draft = Path(scratch) / "pipeline"
        pipeline.to_disk(draft)
        if not path.exists():
            draft.rename(path)
            return
        for file in [file for file in draft.rglob("*") if file.is_file()]:
            target = path / file.relative_to(draft)  # Other files in the folder stay.
            target.parent.mkdir(exist_ok=True)
            file.replace(target)


def _scipy(vectors: "Vectors", path: Path) -> tuple[int, int]:
    from scipy import sparse

    space, (keys, rows) = vectors._space, export_keys(vectors)
    blocks, entries = [], 0
    for part in slices(len(rows), 1024):
        is_dense = isinstance(space, DenseSpace)
        block = space.rows(rows[part]) if is_dense else space.sparse_rows(rows[part])  # type: ignore[union-attr]
        blocks.append(sparse.csr_array(block))
        if (entries := entries + blocks[-1].nnz) > MAX_SPARSE_ENTRIES:
            raise SpembedError(
                f"The smoothed matrix has over {MAX_SPARSE_ENTRIES:,} entries. Build with fewer "
                "--neighbours, or export a dense format."
            )
    matrix = sparse.vstack(blocks, format="csr")
    labels = path.with_name(f"{path.stem}.vocabulary.txt")
    with atomic_file(labels) as words, atomic_file(path) as numbers:
        words.write("".join(f"{key}\n" for key in keys).encode())
        words.flush()
        sparse.save_npz(numbers, matrix, compressed=False)
    log.info("The rows' words are in %s.", labels)
    return matrix.shape


_FILE_WRITERS: dict[str, Callable[[Path, list[str], Array, Array], None]] = {
    "word2vec": _word2vec,
    "word2vec-binary": _word2vec_binary,
    "glove": _glove,
    "projector": _projector,
}
FORMATS = (*_FILE_WRITERS, "spacy", "scipy")


def export(vectors: "Vectors", path: Path, format: str | None, dim: int | None) -> tuple[int, int]:
    format = format or {".bin": "word2vec-binary", ".npz": "scipy"}.get(path.suffix, "word2vec")
    if format not in FORMATS:
        raise unknown_choice("format", format, FORMATS)
    check_parent(path)
    if format == "scipy":
        if dim is not None:
            raise SpembedError(f"The format scipy is not projected. Leave out --dim {dim}.")
        return _scipy(vectors, path)
    matrix, (keys, rows) = dense_matrix(vectors, dim), export_keys(vectors)
    if format == "spacy":
        _spacy(
            path, keys, rows, matrix, vectors._saved.record["language"] if vectors._saved else "xx"
        )
    else:
        _FILE_WRITERS[format](path, keys, rows, matrix)
    return len(keys), matrix.shape[1]
