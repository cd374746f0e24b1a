"""How text is laid out: hard-wrapped lines, and scripts that have no spaces."""

import re
from collections.abc import Iterable, Iterator

# Counts as a line of the file, but is a space to the tokeniser.
SOFT_LINE_END = "\x1f"

_BEFORE_TEXT = re.compile(r"[\n\r](?![ \t]*[\n\r])")
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]+")


def _join_lines(text: str) -> str:
    return _BEFORE_TEXT.sub(lambda end: SOFT_LINE_END if end[0] == "\n" else " ", text)


def unwrap_record(text: str) -> str:
    body = text.strip("\n")
    return text.replace(body, _join_lines(body), 1) if body else text


def unwrap_stream(blocks: Iterable[str]) -> Iterator[str]:
    """Join each paragraph's lines. A blank line ends a paragraph."""
    carried = ""
    for block in blocks:
        text = carried + block
        # A line end's fate depends on what follows it, so the last one waits for the next block.
        body = text.rstrip(" \t")
        carried = "\n" if body.endswith("\n") else ""
        yield _join_lines(body)[:-1] if carried else _join_lines(text)
    yield carried


def looks_wrapped(sample: str) -> bool:
    """Whether most lines stop at about one width, in the middle of a sentence."""
    lines = [line for line in map(str.rstrip, sample.split("\n")) if line]
    if len(lines) < 8:
        return False
    width = sorted(map(len, lines))[len(lines) * 9 // 10]
    full = sum(width - 15 <= len(line) <= width + 8 and line[-1] not in '.!?"”' for line in lines)
    return 30 <= width <= 130 and full > 0.5 * len(lines)


def looks_unsegmented(sample: str) -> bool:
    """Whether much of the text is long runs of Chinese, Japanese, Thai, Lao, Khmer or Burmese."""
    start = sample[:4096]
    return sum(len(run) for run in _UNSPACED.findall(start) if len(run) > 6) > 0.3 * len(start)
