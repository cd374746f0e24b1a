"""Data sets of whole texts: rated pairs, choices of a paraphrase, and labelled texts."""

import csv
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from spembed.arrays import Array, unit_rows
from spembed.errors import SpembedError, shown
from spembed.storage.tables import find_separator
from spembed.text.formats.layout import UNSPACED

# A label's class is the mean of so many texts: more where there are only two. The draws repeat.
FEW_TEXTS, TEXTS_OF_TWO, DRAWS = 5, 16, 20
_IS_SENTENCE = re.compile(rf"\S+\s+\S+\s+\S|[{UNSPACED}]{{5}}").search
_IS_HEADER = re.compile(r"(sentence|text|question|query|review|input)s?[ _]?\w?", re.I).fullmatch

Encode = Callable[[Sequence[str]], Array]


@dataclass(frozen=True)
class Texts:
    """Columns of texts, with a rating for each pair or a label for each text, or with neither.

    Without either, the second text of a row paraphrases the first, and the others do not.
    """

    name: str
    columns: list[tuple[str, ...]]
    ratings: Array | None = None
    labels: Array | None = None

    def scores(self, encode: Encode) -> tuple[Array, Array]:
        """Return each row's cosine or its share of right answers, and whether it has vectors."""
        first, *others = map(encode, self.columns)
        covered = np.all([vectors.any(axis=1) for vectors in (first, *others)], axis=0)
        if self.labels is not None:
            return _right_labels(first, self.labels), covered
        cosines = np.round([np.einsum("ij,ij->i", first, one).astype(float) for one in others], 6)
        if self.ratings is not None:
            return cosines[0], covered
        return 1.0 * (cosines[0] > cosines[1:].max(axis=0)), covered  # A tie is wrong.


def _right_labels(vectors: Array, labels: Array) -> Array:
    """Return how often each text is nearest to the mean of a few others of its own label."""
    members = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
    few, random = TEXTS_OF_TWO if len(members) == 2 else FEW_TEXTS, np.random.default_rng(0)
    right, tested = np.zeros((2, len(labels)))
    for _ in range(DRAWS):
        drawn = [random.choice(m, min(few, -(-len(m) // 2)), replace=False) for m in members]
        means = unit_rows(np.array([vectors[some].mean(axis=0) for some in drawn]))
        is_tested = np.isin(np.arange(len(labels)), np.concatenate(drawn), invert=True)
        right += is_tested & ((vectors @ means.T).argmax(axis=1) == labels)
        tested += is_tested
    return right / np.maximum(tested, 1)


def parse_texts(
    lines: Sequence[tuple[int, str]], name: str, number: Callable[[str], float | None]
) -> Texts | None:
    """Return a table's texts, or None unless most of its rows start with three words or more."""
    texts = [line for _, line in lines]
    separator, sample = find_separator(texts[:200], lambda cells: cells[1:])
    if 2 * sum(bool(cells[1:] and _IS_SENTENCE(cells[0])) for cells in sample) <= len(sample):
        return None
    # A sentence may open a quote and not close it, so tab-separated ones are taken as they are.
    quoting: Any = csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL
    read = (next(csv.reader([text], delimiter=separator, quoting=quoting)) for text in texts)
    rows = [(at, [cell.strip() for cell in row]) for (at, _), row in zip(lines, read, strict=True)]
    rows = rows[bool(_IS_HEADER(rows[0][1][0].strip('"'))) :]
    width = int(np.bincount([len(cells) for _, cells in rows]).argmax())
    is_rated = width == 3 and 2 * sum(number(cells[-1]) is not None for _, cells in rows) > len(
        rows
    )
    for at, cells in rows:
        if len(cells) != width or (is_rated and number(cells[-1]) is None):
            raise SpembedError(
                f"{name}, line {at}: {shown(' '.join(cells))} does not have the {width} columns of "
                f"the other lines{', with a number last' * is_rated}. Mend or remove that line."
            )
    columns = list(zip(*(cells for _, cells in rows), strict=True))
    if is_rated:
        return Texts(name, columns[:2], np.array(list(map(number, columns[2]))))
    if width > 2:
        return Texts(name, columns)
    labels = np.unique(columns[1], return_inverse=True)[1]
    if not 0 < labels.max() < len(labels) / 2:
        raise SpembedError(
            f"{name} has {labels.max() + 1:,} label(s) for {len(labels):,} texts. Give two labels "
            "or more, each with several texts, or give each pair of texts a rating."
        )
    return Texts(name, columns[:1], labels=labels)
