"""How text is laid out: its hard-wrapped lines, and the marks that stored text has for them."""

import re
from collections.abc import Iterable, Iterator

# Counts as a line of the file, but is a space to the tokeniser.
SOFT_LINE_END = "\x1f"
# Stands before a token that the user made, which then runs to the next space.
OWN_TOKEN, INNER_SPACE = "\x1d", "\x1e"
# A hyphen at a line's end. The text's other words decide whether it belongs to the word.
BROKEN_WORD = "\u00ad-"

HAN = "\u3005\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
# The scripts without spaces: Thai and Lao, Burmese, Khmer, kana, and Chinese characters.
UNSPACED = f"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\uff66-\uff9f{HAN}"

_SPACES = re.compile(r"[^\S\n\r\x1d-\x1f]+")
_BREAK = re.compile(r"[-\u00ad\u2010¬⸗](?<=[^\W\d_].)[ \t]*([\n\r])[ \t]*([^\W\d_]\S{0,99})")

_BEFORE_TEXT = re.compile(r"[\n\r](?![ \t]*[\n\r])")
_INNER_GAP, _CARRIED = re.compile(r"(?<=\S) (?=\S)|(?<=[，。、])(?=\S)"), 400
_BROKEN_RUN = re.compile(
    rf"(?<![{UNSPACED}])[{UNSPACED}]++(?:[ \t]*+[\n\r][ \t]*+[{UNSPACED}]++)++"
    "[、。，！？；：”」』）]*"
)
_HAS_UNSPACED = re.compile(f"[{UNSPACED}]")
_COLOUR = re.compile(r"\x1b\[[0-9;]{0,40}[mK]")
_UNFINISHED_COLOUR = re.compile(r"\x1b(\[[0-9;]{0,40})?\Z")


def as_tokens(text: str) -> str:
    """Mark whatever white space separates as one token."""
    marked = OWN_TOKEN + _SPACES.sub(" ", text)
    for gap in (" ", "\n", "\r", SOFT_LINE_END):
        marked = marked.replace(gap, gap + OWN_TOKEN)
    return marked.removesuffix(OWN_TOKEN)


def own_tokens(words: Iterable[str], between: str = " ") -> str:
    return between.join(OWN_TOKEN + INNER_SPACE.join(word.split()) for word in words)


def as_written(text: str) -> str:
    """Return stored text without the marks above."""
    return text.replace(OWN_TOKEN, "").replace(INNER_SPACE, " ").replace(SOFT_LINE_END, " ")


def _whole_runs(text: str) -> str:
    """Return text whose line ends inside a script without spaces stand after the clause."""

    def mended(run: re.Match[str]) -> str:
        return "".join(run[0].split()) + SOFT_LINE_END * run[0].count("\n")

    return (
        text if text.isascii() or not _HAS_UNSPACED.search(text) else _BROKEN_RUN.sub(mended, text)
    )


def softly_broken(text: str) -> str:
    """Return a paragraph whose line ends are no boundaries."""
    return _whole_runs(text).replace("\n", SOFT_LINE_END) if "\n" in text else text


def _join_lines(text: str) -> str:
    def mended(found: re.Match[str]) -> str:
        """Return the text with the words that line ends broke made whole.

        The line end moves behind the word, so that the file keeps its number of lines.
        """
        hyphen = "" if found[0][0] in "\u00ad¬" else "-" if found[2].istitle() else BROKEN_WORD
        return hyphen + found[2] + (SOFT_LINE_END if found[1] == "\n" else " ")

    return _BEFORE_TEXT.sub(
        lambda end: SOFT_LINE_END if end[0] == "\n" else " ", _BREAK.sub(mended, _whole_runs(text))
    )


def unwrap_record(text: str) -> str:
    body = text.strip("\n")
    return text.replace(body, _join_lines(body), 1) if body else text


def unwrap_stream(blocks: Iterable[str]) -> Iterator[str]:
    """Join each paragraph's lines. A blank line ends a paragraph."""
    carried = ""
    for block in blocks:
        # A line end's fate depends on what follows it, so the last words wait for the next block.
        text = carried + block
        inside = [gap.start() for gap in _INNER_GAP.finditer(text, max(0, len(text) - _CARRIED))]
        cut = inside[-1] if inside else len(text) - _CARRIED if len(text) > 4 * _CARRIED else 0
        yield _join_lines(text[:cut])
        carried = text[cut:]
    yield unwrap_record(carried)


def without_colours(blocks: Iterable[str]) -> Iterator[str]:
    """Remove a terminal's colour codes, whose last letter would join the next word."""
    carried = ""
    for block in blocks:
        text, carried = carried + block, ""
        if "\x1b" in text:
            unfinished = _UNFINISHED_COLOUR.search(text)
            carried = unfinished[0] if unfinished else ""
            text = _COLOUR.sub("", text.removesuffix(carried))
        yield text
    yield carried
