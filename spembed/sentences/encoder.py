"""From texts to vectors, by a table of tokens."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from spembed.arrays import Array, unit_rows
from spembed.errors import SpembedError, shown
from spembed.numeric.jit import kernel
from spembed.runner import Runner
from spembed.sentences.tokens import Tokens

_BATCH_CHARACTERS, _BATCH_TEXTS = 1 << 16, 2048


@kernel
def _add_rows(rows: Array, ends: Array, table: Array) -> Array:
    """Return the sum of the table's rows for each text. ends: (texts,) cuts rows: (n,)."""
    sums, start = np.zeros((len(ends), table.shape[1]), np.float32), 0
    for text, end in enumerate(ends):
        total = sums[text]
        for row in rows[start:end]:
            added = table[row]
            for column in range(len(total)):
                total[column] += added[column]
        start = end
    return sums


def batches(texts: Iterable[str]) -> Iterator[list[str]]:
    """Yield texts in batches of moderate size."""
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        size += len(text)
        if size >= _BATCH_CHARACTERS or len(batch) == _BATCH_TEXTS:
            yield batch
            batch, size = [], 0
    yield from [batch] if batch else []


@dataclass(frozen=True)
class TextEncoder:
    """A text's vector is the sum of its tokens' rows in the `table`, at length 1.

    `guess` gives rows for the texts that have no known word, or zeros where it knows no better.
    """

    tokens: Tokens
    table: Array
    guess: Callable[[list[str]], Array] | None = None

    def _encoded(self, texts: list[str]) -> Array:
        rows, ends = self.tokens.rows_in(texts)
        vectors = unit_rows(_add_rows(rows, ends, self.table))
        if self.guess:
            words = np.append(0, np.cumsum(rows < len(self.tokens.spelt) + self.tokens.negatable))
            unknown = np.flatnonzero((np.diff(words[ends], prepend=0) == 0) & vectors.any(axis=1))
            guessed = self.guess([texts[at] for at in unknown]) if len(unknown) else vectors[:0]
            vectors[unknown] = np.where(
                guessed.any(axis=1, keepdims=True), guessed, vectors[unknown]
            )
        return vectors

    def stream(self, texts: Iterable[str], runner: Runner) -> Iterator[Array]:
        """Yield the vectors of some texts, a batch at a time."""
        self.tokens.rows_in([])  # The threads share what this prepares.
        return runner.map(self._encoded, batches(texts))

    def encode(self, texts: Sequence[str], runner: Runner) -> Array:
        """Return a row for each text: of length 1, or of zeros if it has no word."""
        vectors, done = np.empty((len(texts), self.table.shape[1]), np.float32), 0
        for part in self.stream(texts, runner):
            vectors[done : done + len(part)], done = part, done + len(part)
        return vectors


def as_texts(documents: Any) -> list[str]:
    """Return a text for each document: a string, a list of words, or None or NaN for a lacking one.

    A table must have a single column.
    """
    if isinstance(documents, str):
        raise SpembedError("Give a list of texts, not one string.")
    if len(getattr(documents, "shape", ())) > 1:
        if (columns := documents.shape[1]) != 1:
            raise SpembedError(f"The table has {columns} columns. Give only that of the text.")
        documents = np.asarray(documents)[:, 0]
    return [one if type(one) is str else _as_text(one) for one in documents]


def _as_text(document: Any) -> str:
    if isinstance(document, str):
        return str(document)
    if isinstance(document, list | tuple | np.ndarray) and all(
        isinstance(w, str) for w in document
    ):
        return " ".join(document)
    if str(document) in ("None", "nan", "<NA>"):
        return ""
    raise SpembedError(
        f"The document {shown(document)} is no text. Give strings, or lists of words."
    )
