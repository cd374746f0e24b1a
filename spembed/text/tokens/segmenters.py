"""Cut Chinese, Japanese, Thai and their like into words. The text stays as it was written."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from importlib import metadata
from itertools import groupby

import numpy as np

from spembed.arrays import Array
from spembed.errors import SpembedError, import_extra, shown
from spembed.text.formats.layout import HAN, OWN_TOKEN, UNSPACED
from spembed.text.tokens.normaliser import TYPED_AS_TWO, Tokenization

# jieba knows simplified Chinese best, so a run with other characters goes to ICU.
JIEBA, ICU, JIEBA_AND_ICU = "jieba", "icu", "jieba+icu"
_PACKAGES = {JIEBA: ["rjieba"], ICU: ["icu4py"], JIEBA_AND_ICU: ["rjieba", "icu4py"]}
UNSPACED_RUN, HAN_RUN = re.compile(f"([{UNSPACED}]+)"), re.compile(f"[{HAN}]+")
_TYPED_AS_TWO = re.compile("|".join(TYPED_AS_TWO))
# Where a text has spaces too, it needs a segmenter if runs longer than a word make up this share.
_LONG_RUN, _LEAST_SHARE = {True: 7, False: 20}, 0.05


def segmenter_for(samples: Sequence[str]) -> str:
    """Return the segmenter that a text needs, or "" if it has spaces between its words."""
    text = "".join(samples)
    runs = UNSPACED_RUN.findall(text)
    if 2 * text.count(" ") >= len(runs) or 2 * sum(map(len, runs)) < len(text):
        runs = [run for run in runs if len(run) >= _LONG_RUN[run > "\u3000"]]
    if (size := sum(map(len, runs))) <= _LEAST_SHARE * len(text):
        return ""
    is_chinese = sum(map(len, HAN_RUN.findall("".join(runs)))) > 0.9 * size
    return JIEBA_AND_ICU if is_chinese else ICU


def _is_simplified(run: str) -> bool:
    return b"?" not in run.encode("gb2312", "replace")


def _cut_by_script(text: str) -> Iterator[str]:
    """Yield the words of runs that stand on lines of their own, and the line ends."""
    for is_simplified, runs in groupby(text.splitlines(keepends=True), _is_simplified):
        yield from _cutter(JIEBA if is_simplified else ICU)("".join(runs))


@cache
def _cutter(name: str) -> Callable[[str], Iterable[str]]:
    purpose = "Cutting a script without spaces into words"
    if name not in _PACKAGES:
        raise SpembedError(f"The segmenter {shown(name)} is unknown. Upgrade spembed.")
    if name == JIEBA_AND_ICU:
        _cutter(JIEBA), _cutter(ICU)  # A missing one shows before the work.
        return _cut_by_script
    if name == JIEBA:
        return import_extra("rjieba", "segment", purpose).cut
    breakers = import_extra("icu4py.breakers", "segment", purpose)
    return lambda text: breakers.WordBreaker(text, "und")


def segmenter_version(name: str) -> str:
    """Return its library's version, or name the extra if that is missing."""
    _cutter(name)
    return " ".join(map(metadata.version, _PACKAGES[name]))


def _word_ends(runs: str, tokenization: Tokenization) -> Array:
    """Return the byte at which each word ends. A vowel that is typed as two is cut as one."""
    parts = _TYPED_AS_TWO.split(runs) if tokenization.version > 3 else [runs]
    usual = _TYPED_AS_TWO.sub(lambda two: TYPED_AS_TWO[two[0]], runs) if parts[1:] else runs
    words = map(str.encode, _cutter(tokenization.segmenter)(usual))
    ends = np.cumsum(np.fromiter(map(len, words), np.int64))
    # Each of these letters has three bytes.
    shortened = np.cumsum([len(part.encode()) + 3 for part in parts[:-1]])
    return ends + 3 * np.searchsorted(shortened, ends, "right")


def segment(
    text: Array, starts: Array, ends: Array, tokenization: Tokenization
) -> tuple[Array, Array]:
    """Return the tokens starts, ends: (n,) of text: (bytes,), with their unspaced runs cut.

    Each run is cut alone, so that a line and the whole text agree. Users' own tokens stay whole.
    """
    pieces = UNSPACED_RUN.split(text.tobytes().decode("utf-8", "surrogateescape"))
    if len(pieces) == 1 or not len(starts):
        return starts, ends
    sizes = [len(piece.encode("utf-8", "surrogateescape")) for piece in pieces]
    run_ends, run_sizes = np.cumsum(sizes)[1::2], np.array(sizes[1::2])
    within = _word_ends("\n".join(pieces[1::2]), tokenization)
    joined_ends = np.cumsum(run_sizes + 1) - 1
    cuts = within + (run_ends - joined_ends)[np.searchsorted(joined_ends, within)]
    cuts = np.union1d(cuts, run_ends - run_sizes)
    owners = np.maximum(np.searchsorted(starts, cuts, "right") - 1, 0)
    is_own = (starts[owners] > 0) & (text[np.maximum(starts[owners], 1) - 1] == ord(OWN_TOKEN))
    cuts = cuts[(cuts > starts[owners]) & (cuts < ends[owners]) & ~is_own].astype(np.uint32)
    return np.sort(np.append(starts, cuts)), np.sort(np.append(ends, cuts))
