"""Write vectors in other tools' formats."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from xopen import xopen

from spembed.arrays import Array, slices
from spembed.declaring import check_number
from spembed.errors import SpembedError, import_extra, unknown_choice
from spembed.model.model import Model
from spembed.options import MAX_DIMENSIONS
from spembed.progress import log
from spembed.runner import Runner, single_threaded_blas
from spembed.storage.gate import Output
from spembed.storage.tables import as_text_cell
from spembed.storage.targets import draft_folder, is_stream
from spembed.text.formats.layout import UNSPACED

DEFAULT_DIMENSIONS = 300
MAX_SPARSE_ENTRIES = 500_000_000
_PACKED = (".gz", ".bz2", ".xz", ".zst")


def export_keys(model: Model, *, headwords: bool = False) -> tuple[list[str], Array]:
    """Return each lemma, then unless `headwords` each form that reaches --min-count, with its row.

    No key holds a space.
    """
    forms, rows, counts = model.forms
    common = np.flatnonzero(
        counts >= (model.saved.record.settings["min_count"] if model.saved else 0)
    )
    entries = [*enumerate(model.words), *((rows[i], forms[i]) for i in common if not headwords)]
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


class Export:
    """What a format's writer is given: the keys, and each one's row of the matrix."""

    def __init__(self, model: Model, output: Output, dim: int | None, *, headwords: bool) -> None:
        self.model, self.output, self.dim = model, output, dim
        self.keys, self.rows = export_keys(model, headwords=headwords)

    @cached_property
    def matrix(self) -> Array:
        return dense_matrix(self.model, self.dim)

    @property
    def header(self) -> bytes:
        return f"{len(self.keys)} {self.matrix.shape[1]}\n".encode()

    def lines(self, separator: str) -> Iterator[str]:
        """Yield each key's numbers as a line of text."""
        template = separator.join(["%.6g"] * self.matrix.shape[1]) + "\n"
        return (template % tuple(self.matrix[row].tolist()) for row in self.rows)


@contextmanager
def _packed_as_named(output: Output) -> Iterator[BinaryIO]:
    path = output.path
    with output.open() as out:
        if path.suffix.lower() not in _PACKED:
            yield out
            return
        with xopen(out, "wb", format=path.suffix.lower()[1:], threads=0) as packed:
            yield packed


def _glove(export: Export, *, has_header: bool = False) -> None:
    with _packed_as_named(export.output) as out:
        out.write(export.header * has_header)
        for key, numbers in zip(export.keys, export.lines(" "), strict=True):
            out.write(f"{key} {numbers}".encode())


def _word2vec_binary(export: Export) -> None:
    with _packed_as_named(export.output) as out:
        out.write(export.header)
        for key, row in zip(export.keys, export.rows, strict=True):
            out.write(key.encode() + b" " + export.matrix[row].astype("<f4").tobytes() + b"\n")


@contextmanager
def _with_labels(output: Output, ending: str, lines: list[str]) -> Iterator[BinaryIO]:
    """Write a file, and its rows' words beside it."""
    labels = output.path.with_name(output.path.stem + ending)
    with output.open_all([output.path, labels]) as (numbers, words):
        words.write("\n".join([*lines, ""]).encode())
        yield numbers
    log.info("The rows' words are in %s.", labels)


def _projector(export: Export) -> None:
    labels = list(map(as_text_cell, export.keys))
    with _with_labels(export.output, ".metadata.tsv", labels) as numbers:
        numbers.writelines(line.encode() for line in export.lines("\t"))


def _longest_of(words: list[str]) -> str:
    """Return a regular expression that takes the longest of some words, by their first letters."""
    endings = defaultdict(list)
    for word in sorted(words, key=len, reverse=True):
        endings[word[0]].append(re.escape(word[1:]))
    return "|".join(f"{re.escape(first)}(?:{'|'.join(rest)})" for first, rest in endings.items())


def _cut_as_the_model(tokenizer: Any, keys: list[str], *, is_unspaced: bool) -> None:
    """Keep spaCy from cutting at hyphens, and let it cut a script without spaces into the keys."""
    tokenizer.token_match = re.compile(r"\w+(?:-\w+)+\Z").match
    if is_unspaced:
        words = _longest_of([key for key in keys if re.fullmatch(f"[{UNSPACED}]+", key)])
        tokenizer.infix_finditer = re.compile(f"{words or '(?!)'}|[{UNSPACED}]|[^\\w'-]").finditer


def _spacy(export: Export) -> None:
    path, spacy = export.output.path, import_extra("spacy", "spacy", "The format spacy")
    saved = export.model.saved
    if path.is_file() or (any(path.glob("*")) and not (path / "vocab").is_dir()):
        raise SpembedError(f"{path} exists and is no spaCy folder. Give the name of a new folder.")
    is_unspaced = bool(saved and saved.record.tokenization.segmenter)
    try:
        pipeline = spacy.blank(saved.record.language if saved and not is_unspaced else "xx")
    except ImportError:
        pipeline = spacy.blank("xx")
    _cut_as_the_model(pipeline.tokenizer, export.keys, is_unspaced=is_unspaced)
    pipeline.vocab.vectors = spacy.vectors.Vectors(
        strings=pipeline.vocab.strings, data=np.array(export.matrix)
    )
    # spaCy looks a word up as it is written.
    cases: list[Any] = [str.upper, str.capitalize] if saved and not saved.record.keep_case else []
    if saved and cases and saved.files.has("mixed_case"):
        usual = {word.lower(): word for word in saved.files.load_strings("mixed_case")}
        cases.append(lambda key: usual.get(key, key))
    keyed = list(zip(export.keys, export.rows.tolist(), strict=True))
    for key, row in {case(key): row for case in (*cases, str) for key, row in keyed}.items():
        pipeline.vocab.vectors.add(pipeline.vocab.strings.add(key), row=row)
    with draft_folder(path) as scratch:
        pipeline.to_disk(draft := scratch / "pipeline")
        export.output.write_folder(draft)


def _sentence_transformers(export: Export) -> tuple[int, int]:
    from spembed.sentences.portable import write_portable
    from spembed.sentences.table import encoder_of

    path, encoder = export.output.path, encoder_of(export.model, export.dim, Runner.create())
    if path.is_file():
        raise SpembedError(f"{path} is a file, and this format is a folder. Give another name.")
    with draft_folder(path) as draft:
        shape = write_portable(export.model, encoder, draft)
        export.output.write_folder(draft)
    return shape


def _scipy(export: Export) -> tuple[int, int]:
    from scipy import sparse

    if export.dim is not None:
        raise SpembedError(f"The format scipy is not projected. Leave out --dim {export.dim}.")
    space, rows = export.model.space, export.rows
    blocks, entries = [], 0
    for part in slices(len(rows), 1024):
        blocks.append(space.sparse_rows(rows[part]))
        if (entries := entries + blocks[-1].nnz) > MAX_SPARSE_ENTRIES:
            raise SpembedError(
                f"The smoothed matrix has over {MAX_SPARSE_ENTRIES:,} entries. Build with fewer "
                "--neighbours, or export a dense format."
            )
    matrix = sparse.vstack(blocks, format="csr")
    with _with_labels(export.output, ".vocabulary.txt", export.keys) as numbers:
        sparse.save_npz(numbers, matrix, compressed=False)
    return matrix.shape


@dataclass(frozen=True)
class Format:
    """A writer, which may return the shape that it wrote, and the `suffix` that chooses it."""

    write: Callable[[Export], tuple[int, int] | None]
    suffix: str | None = None
    is_one_file: bool = True


FORMATS = {
    "word2vec": Format(partial(_glove, has_header=True)),
    "word2vec-binary": Format(_word2vec_binary, ".bin"),
    "glove": Format(_glove),
    "projector": Format(_projector, is_one_file=False),
    "spacy": Format(_spacy, is_one_file=False),
    "sentence-transformers": Format(_sentence_transformers, is_one_file=False),
    "scipy": Format(_scipy, ".npz", is_one_file=False),
}


def export(
    model: Model, path: Path, format: str | None, dim: int | None, *, headwords: bool, force: bool
) -> tuple[int, int]:
    """Write a model in a format, and return the numbers of keys and dimensions."""
    is_packed = path.suffix.lower() in _PACKED
    suffix = (Path(path.stem) if is_packed else path).suffix.lower()
    output = Output(path, "vectors", force)
    by_suffix = {one.suffix: name for name, one in FORMATS.items() if one.suffix}
    if format is None:
        output.check_suffix(suffix, by_suffix, f"Give a --format: {', '.join(FORMATS)}.")
    format = format or by_suffix.get(suffix, "word2vec")
    if format not in FORMATS:
        raise unknown_choice("format", format, FORMATS)
    if (is_packed or is_stream(path)) and not FORMATS[format].is_one_file:
        raise SpembedError(f"The format {format} is several files. Give a name other than {path}.")
    job = Export(model, output, dim, headwords=headwords)
    return FORMATS[format].write(job) or (len(job.keys), job.matrix.shape[1])


def to_gensim(model: Model, dim: int | None) -> Any:
    """Return gensim's KeyedVectors, which know the keys that `export` writes."""
    library = import_extra("gensim.models", "benchmarks", "to_gensim")
    matrix, (keys, rows) = dense_matrix(model, dim), export_keys(model)
    keyed = library.KeyedVectors(matrix.shape[1])
    firsts = np.sort(np.unique(rows, return_index=True)[1])
    keyed.add_vectors([keys[at] for at in firsts], matrix[rows[firsts]])
    # A form is another name of its headword's entry, and so is not its nearest word.
    entry_of = dict(zip(rows[firsts].tolist(), range(len(firsts)), strict=True))
    keyed.key_to_index.update(zip(keys, map(entry_of.get, rows.tolist()), strict=True))
    return keyed
