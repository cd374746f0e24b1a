"""Join hard-wrapped lines where the text shows them, and leave all other lines apart."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

from spembed.text.formats.layout import UNSPACED, unwrap_record

UNWRAPPED = (
    "The lines of {} are hard-wrapped, so they were joined. Give --no-unwrap to keep them apart."
)
_LEAST_LINES, _WIDEST, _LONGEST_PARAGRAPH = 8, 130, 1 << 20
_LINE = re.compile(r"[^\n\r]*[\n\r]|[^\n\r]+")
_FIRST_WORD = re.compile(rf"\s*+([{UNSPACED}]|\S*)")
_INNER_STOP = re.compile(r"[^\W\d][.!?][\"'”’»]? +\S|[。！？].")
_WIDE = re.compile("[\u3000-\u9fff\uff01-\uff5e]")
_STOPS = tuple('.!?"”。！？」')


def _width(line: str) -> int:
    line = line.rstrip()
    return len(line) if line.isascii() else len(line) + len(_WIDE.findall(line))


def _is_full(line: str, following: str, width: int) -> bool:
    """Return whether a line ends near the margin, or would pass that with the next word."""
    word, size = _FIRST_WORD.findall(following[:_WIDEST])[0], _width(line)
    return bool(word) and 0 < size <= 1.1 * width and size + 1 + len(word) >= 0.8 * width


def wrapping_width(lines: list[str]) -> int:
    """Return the width at which lines are hard-wrapped, or 0 if they are not.

    They are if most stop at one width in the middle of a sentence, and sentences end inside them.
    """
    filled = [line for line in lines if not line.isspace()]
    if len(filled) < _LEAST_LINES:
        return 0
    width = _width(sorted(filled, key=len)[len(filled) * 9 // 10])
    if not 30 <= width <= _WIDEST:
        return 0
    broken = sum(
        _is_full(line, following, width)
        and not (line.rstrip().endswith(_STOPS) or following.lstrip()[0].isupper())
        for line, following in pairwise(lines)
    )
    if broken < 0.4 * len(filled):
        return 0
    return width if sum(map(bool, map(_INNER_STOP.search, filled))) >= 0.02 * len(filled) else 0


def _paragraphs(lines: list[str], width: int) -> list[str]:
    ends = [at for at in range(1, len(lines)) if not _is_full(lines[at - 1], lines[at], width)]
    return ["".join(lines[a:b]) for a, b in zip([0, *ends], [*ends, len(lines)], strict=True)]


def _joined(paragraph: str) -> str:
    body = paragraph.rstrip("\n\r")
    return unwrap_record(body) + paragraph[len(body) :]


def _has_short_lines(text: str) -> bool:
    ends = text.count("\n") + text.count("\r")
    return ends >= _LEAST_LINES - 1 and ends * _WIDEST >= len(text)


def unwrap_if_wrapped(blocks: Iterable[str], on_wrapped: Callable[[], object]) -> Iterator[str]:
    """Yield the text with each full line joined to the next. Each block is judged by itself."""
    carried, width = "", 0
    for block in blocks:
        text = carried + block
        if not width and not _has_short_lines(text):
            carried = ""
            yield text
            continue
        lines = _LINE.findall(text)
        # A last block may be too short to judge.
        width = wrapping_width(lines) or width * (len(block) < 4 * _LEAST_LINES * _WIDEST)
        *whole, carried = _paragraphs(lines, width) if width else (text, "")
        if len(carried) > _LONGEST_PARAGRAPH:
            whole, carried = [*whole, carried], ""
        elif whole and width and "\n" not in carried:  # Its first word may be unfinished.
            carried = whole.pop() + carried
        if width:
            on_wrapped()
        yield "".join(map(_joined, whole)) if width else text
    yield "".join(map(_joined, _paragraphs(_LINE.findall(carried), width)))
