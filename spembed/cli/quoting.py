"""How sentences and their sources are laid out on a terminal."""

import os
import shutil
import sys
import unicodedata

import spembed
from spembed.cli.output import say

_EXAMPLE_CHARACTERS = 90


def _columns(text: str) -> int:
    return sum(
        1 + (unicodedata.east_asian_width(c) in "WF") - bool(unicodedata.combining(c)) for c in text
    )


def _fitted(text: str, width: int, *, keep_end: bool = False) -> str:
    """Return the start or the end of a text, padded to so many columns of a terminal."""
    text = " ".join(f"|{text}|".split())[1:-1]
    text = text[-width:] if keep_end else text[:width]
    while _columns(text) > width:
        text = text[1:] if keep_end else text[:-1]
    return (
        " " * (width - _columns(text)) + text if keep_end else text + " " * (width - _columns(text))
    )


def source(file: str, line: int) -> str:
    return f"{os.path.basename(file)}:{line}"


def print_lines(lines: "list[spembed.Line]") -> None:
    sources = [source(line.file, line.line) for line in lines]
    screen = shutil.get_terminal_size().columns if sys.stdout.isatty() else 160
    side = max(20, (screen - max(map(len, sources), default=0) - 4) // 2)
    for line, place in zip(lines, sources, strict=True):
        before, rest = (
            _fitted(line.before, side - 4, keep_end=True),
            _fitted(f"[{line.word}]{line.after}", side + 4),
        )
        say(f"{before}{rest}  {place}")


def excerpt(sentence: str, word: str) -> str:
    start = max(0, sentence.lower().find(word[:4]) - _EXAMPLE_CHARACTERS // 2)
    start = sentence.find(" ", start) + 1 if start and len(sentence) > _EXAMPLE_CHARACTERS else 0
    shown = sentence[start : start + _EXAMPLE_CHARACTERS]
    return "… " * bool(start) + shown + " …" * (start + len(shown) < len(sentence))
