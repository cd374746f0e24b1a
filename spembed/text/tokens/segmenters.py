"""Cut Chinese, Japanese, Thai and their like into words. The text stays as it was written."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib import metadata

import numpy as np

from spembed.arrays import Array
from spembed.errors import SpembedError, import_extra, shown
from spembed.text.formats.layout import OWN_TOKEN

JIEBA, ICU = "jieba", "icu"
_PACKAGES = {JIEBA: "rjieba", ICU: "icu4py"}
# Thai and Lao, Burmese, Khmer, kana, and Chinese characters.
_HAN = "\u3005\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_UNSPACED = f"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\uff66-\uff9f{_HAN}"
UNSPACED_RUN, HAN_RUN = re.compile(f"([{_UNSPACED}]+)"), re.compile(f"[{_HAN}]+")
# A text needs a segmenter if runs longer than a word make up this share of it.
_LONG_RUN, _LEAST_SHARE = {True: 7, False: 20}, 0.05


def segmenter_for(samples: Sequence[str]) -> str:
    """Return the segmenter that a text needs, or "" if it has spaces between its words."""
    text = "".join(samples)
    runs = [run for run in UNSPACED_RUN.findall(text) if len(run) >= _LONG_RUN[run > "\u3000"]]
    if (size := sum(map(len, runs))) <= _LEAST_SHARE * len(text):
        return ""
    return JIEBA if sum(map(len, HAN_RUN.findall("".join(runs)))) > 0.9 * size else ICU


@cache
def _cutter(name: str) -> Callable[[str], Iterable[str]]:
    purpose = "Cutting a script without spaces into words"
    if name not in _PACKAGES:
        raise SpembedError(f"The segmenter {shown(name)} is unknown. Upgrade spembed.")
    if name == JIEBA:
        return import_extra("rjieba", "segment", purpose).cut
    breakers = import_extra("icu4py.breakers", "segment", purpose)
    return lambda text: breakers.WordBreaker(text, "und")


def segmenter_version(name: str) -> str:
    """Return its library's version, or name the extra if that is missing."""
    _cutter(name)
    return metadata.version(_PACKAGES[name])


def segment(text: Array, starts: Array, ends: Array, name: str) -> tuple[Array, Array]:
    """Return the tokens starts, ends: (n,) of text: (bytes,), with their unspaced runs cut.

    Each run is cut alone, so that a line and the whole text agree. Users' own tokens stay whole.
    """
    pieces = UNSPACED_RUN.split(text.tobytes().decode("utf-8", "surrogateescape"))
    if len(pieces) == 1 or not len(starts):
        return starts, ends
    sizes = [len(piece.encode("utf-8", "surrogateescape")) for piece in pieces]
    run_ends, run_sizes = np.cumsum(sizes)[1::2], np.array(sizes[1::2])
    words = map(str.encode, _cutter(name)("\n".join(pieces[1::2])))
    within = np.cumsum(np.fromiter(map(len, words), np.int64))
    joined_ends = np.cumsum(run_sizes + 1) - 1
    cuts = within + (run_ends - joined_ends)[np.searchsorted(joined_ends, within)]
    cuts = np.union1d(cuts, run_ends - run_sizes)
    owners = np.maximum(np.searchsorted(starts, cuts, "right") - 1, 0)
    is_own = (starts[owners] > 0) & (text[np.maximum(starts[owners], 1) - 1] == ord(OWN_TOKEN))
    cuts = cuts[(cuts > starts[owners]) & (cuts < ends[owners]) & ~is_own].astype(np.uint32)
    return np.sort(np.append(starts, cuts)), np.sort(np.append(ends, cuts))
