"""Ratings, antonym and synonym pairs, and analogy questions, as their publishers saved them."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import TypeAlias

import numpy as np

from spembed.arrays import Array
from spembed.errors import SpembedError, shown
from spembed.evaluation.texts import Texts, parse_texts
from spembed.storage.decoding import read_lines
from spembed.storage.tables import content_lines, split_rows

BUILT_IN = ("simlex999", "wordsim353", "wordsim353-sim", "wordsim353-rel")

_NUMBER = re.compile(r"[-+]?([0-9]{1,30}([.,][0-9]*)?|[.,][0-9]+)(e[-+]?[0-9]{1,2})?", re.I)
_NO_NUMBER = re.compile(r"[-+]?(nan|inf|infinity)|n/?a|null|none|#.+|[-?]", re.I)
_LABELS = {"antonym": 1.0, "ant": 1.0, "synonym": 0.0, "syn": 0.0}
_SCORE_HEADER = re.compile(r"simlex|score|similarity|rating|mean|human|average|avg|gold", re.I)
_SUFFIX = re.compile(r"(.+)[-_]([nvjar])", re.I)
_POS = {
    "a": "A",
    "j": "A",
    "adj": "A",
    "adjective": "A",
    "n": "N",
    "noun": "N",
    "v": "V",
    "verb": "V",
}

Row: TypeAlias = tuple[int, list[str]]


@dataclass(frozen=True)
class Ratings:
    """With `is_contrast`, a score of 1 marks antonyms and 0 synonyms."""

    name: str
    pairs: list[tuple[str, str]]
    scores: Array
    pos: list[str | None]
    first_line: int = 1

    @property
    def is_contrast(self) -> bool:
        return set(self.scores.tolist()) == {0.0, 1.0}

    def subset(self, chosen: Sequence[int], name: str) -> "Ratings":
        pairs, pos = [self.pairs[i] for i in chosen], [self.pos[i] for i in chosen]
        return Ratings(name, pairs, self.scores[list(chosen)], pos)


@dataclass(frozen=True)
class Analogies:
    """a is to b as c is to d."""

    name: str
    questions: list[tuple[str, ...]]
    first_line: int = 1


Dataset: TypeAlias = Ratings | Analogies | Texts


def _number(cell: str) -> float | None:
    plain = unicodedata.normalize("NFKC", cell).replace("\u2212", "-")
    plain = plain.strip("'").removesuffix("%").strip()
    return float(plain.replace(",", ".")) if _NUMBER.fullmatch(plain) else None


def _value(cell: str) -> float | None:
    return _LABELS.get(cell.lower(), _number(cell))


def _layout(cells: list[str]) -> tuple[int, int] | None:
    """Return where a row's two words start, and its first score."""
    is_word = [bool(cell) and _number(cell) is None for cell in cells]
    start = next((i for i in range(len(cells) - 1) if is_word[i] and is_word[i + 1]), None)
    if start is None:
        return None
    numeric = [i for i, cell in enumerate(cells) if _number(cell) is not None]
    after = [i for i in numeric if i > start]
    after = after or [i for i in range(start + 2, len(cells)) if _value(cells[i]) is not None]
    return (start, (after or numeric)[0]) if after or numeric else None


def _is_unrated(rows: list[Row], word: int, score: int) -> bool:
    """Return whether the last row is a pair with a faulty score, which must not pass for a
    header.
    """
    *above, cells = (cells for _, cells in rows)
    if not all(cells[word : word + 2]) or len(cells) < word + 2:
        return False
    cell = cells[score] if score < len(cells) else ""
    follows_header = bool(above) and len(above[-1]) > score and not _SCORE_HEADER.search(cell)
    return bool(_NO_NUMBER.fullmatch(cell) or (follows_header and re.search(r"\d|^$", cell)))


def _is_index(cells: list[str]) -> bool:
    """Return whether nearly all of a column is whole numbers that rise."""
    numbers = [int(cell) for cell in cells if re.fullmatch("[0-9]{1,18}", cell)]
    return len(numbers) >= max(2, 0.9 * len(cells) - 2) and numbers == sorted(set(numbers))


def _columns(rows: list[Row], name: str) -> tuple[int, int, int]:
    """Return the index of the first row of data, and the columns of the first word and the
    score.
    """
    layouts = [_layout(cells) for _, cells in rows[:200]]
    if not any(layouts):
        line, cells = rows[min(1, len(rows) - 1)]
        raise SpembedError(
            f"{name}, line {line}: {shown(' '.join(cells))} has no numeric column beside two "
            "words, and nor has any other line. Write each pair like `cat,dog,7.5`."
        )
    usual = Counter(filter(None, layouts)).most_common(1)[0][0]
    first = layouts.index(usual)
    word, score = usual
    while first and _is_unrated(rows[:first], word, score):
        first -= 1
    header = rows[first - 1][1] if first else []
    if score < word and _is_index([cells[score] for _, cells in rows[first:] if cells[score:]]):
        raise SpembedError(
            f"{name}, line {rows[first][0]}: the only numbers, in column {score + 1}, count the "
            "rows. Fill in a score for each pair, like `1,cat,dog,7.5`."
        )
    named_words = [i for i, cell in enumerate(header) if re.match(r"word|w[12]$", cell, re.I)]
    if len(named_words) == 2 and named_words[1] == named_words[0] + 1:
        word = named_words[0]
    sample = rows[layouts.index(usual)][1]
    named = [
        i
        for i, cell in enumerate(header[: len(sample)])
        if _SCORE_HEADER.search(cell) and _number(sample[i]) is not None
    ]
    # Without a separator of their own, a header's words do not line up with the columns.
    return first, word, named[0] if named and not any(map(str.isdigit, header)) else score


def _ratings(rows: list[Row], name: str) -> Ratings:
    first, word, score = _columns(rows, name)
    header = rows[first - 1][1] if first else None
    data = [(line, cells) for line, cells in rows[first:] if cells != header]
    pairs, scores = [], []
    for line, cells in data:
        value = _value(cells[score]) if max(score, word + 1) < len(cells) else None
        if value is None or not (cells[word] and cells[word + 1]):
            raise SpembedError(
                f"{name}, line {line}: {shown(' '.join(cells))} is not two words with a number in "
                f"column {score + 1}. Mend or remove that line."
            )
        if (
            header
            and len(header) == score + 1 == len(cells) - 1
            and "".join(cells[score:]).isdigit()
        ):
            raise SpembedError(
                f"{name}, line {line}: {shown(','.join(cells[score:]))} may be one number with a "
                "decimal comma, or two columns. Use a decimal point, or another separator."
            )
        pairs.append((cells[word], cells[word + 1]))
        scores.append(value)
    pos: list[str | None] = [None] * len(pairs)
    for column in set(range(min(len(cells) for _, cells in data))) - {word, word + 1, score}:
        tags = [_POS.get(cells[column].lower()) for _, cells in data]
        if sum(tag is not None for tag in tags) > len(tags) / 2:
            pos = tags
    suffixed = [(_SUFFIX.fullmatch(a), _SUFFIX.fullmatch(b)) for a, b in pairs]
    if sum(bool(a and b) for a, b in suffixed) > len(pairs) / 2:
        for index, (a, b) in enumerate(suffixed):
            if a and b:
                pairs[index] = a[1], b[1]
                pos[index] = pos[index] or (_POS.get(a[2].lower()) if a[2] == b[2] else None)
    return Ratings(name, pairs, np.array(scores), pos, data[0][0])


def _analogies(lines: list[tuple[int, str]], name: str) -> Analogies | None:
    rows = split_rows([(n, line) for n, line in lines if not line.lstrip('" ').startswith(":")], 4)
    has_sections = len(rows) < len(lines)
    if _is_index([cells[0] for _, cells in rows if cells]):
        rows = [(line, cells[1:]) for line, cells in rows if cells and cells[0].isdecimal()]
    fits = [len(cells) == 4 and all(_value(cell) is None for cell in cells) for _, cells in rows]
    tagged = sum(len(cells) > 2 and cells[2].lower() in _POS for _, cells in rows) > len(rows) / 2
    if tagged or not any(fits) or (sum(fits) < 0.8 * len(fits) and not has_sections):
        return None
    rows = rows[fits.index(True) :]
    for line, cells in rows:
        if len(cells) != 4:
            raise SpembedError(
                f"{name}, line {line}: {shown(' '.join(cells))} is not four words, as an analogy "
                "question must be. Mend or remove that line."
            )
    return Analogies(name, [tuple(cells) for _, cells in rows], rows[0][0])


def parse_dataset(text_lines: Sequence[str], name: str) -> Dataset:
    lines = content_lines(text_lines, name)
    if not lines:
        raise SpembedError(f"{name} is empty. Write one pair on each line, like `cat,dog,7.5`.")
    texts = parse_texts(lines, name, _number)
    return texts or _analogies(lines, name) or _ratings(split_rows(lines, 3), name)


def load_dataset(
    dataset: "str | os.PathLike[str] | Dataset", encoding: str | None = None
) -> Dataset:
    """Return a built-in set by name, or a file."""
    if isinstance(dataset, Dataset):
        return dataset
    name = str(dataset)
    for known in BUILT_IN:
        if name.lower().replace("-", "") == known.replace("-", ""):
            text = (resources.files("spembed.evaluation.data") / f"{known}.tsv").read_text("utf-8")
            return parse_dataset(text.split("\n"), known)
    if not os.path.exists(name):
        raise SpembedError(
            f"Unknown data set {shown(name, 200)}. Give {', '.join(BUILT_IN)}, or a file's path."
        )
    return parse_dataset(read_lines(Path(name), "data set", encoding), name)
