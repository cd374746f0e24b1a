"""Merge the user's own multi-word terms.

Each word of a term gets a code, and Aho-Corasick runs over the tokens' codes: a match can only
start and end on word boundaries, whatever the text's case and spacing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise

import ahocorasick
import numpy as np

from spembed.arrays import Array
from spembed.errors import SpembedError, shown
from spembed.numeric.jit import kernel
from spembed.storage.folders import Folder
from spembed.text.stream import REACH, Span, TokenStream, looked_up
from spembed.text.vocabulary import Vocabulary

MAX_TERMS, BYTES_PER_TERM = 1_000_000, 1000
MAX_TERM_TOKENS = 32
_OTHER = 0
# The automaton tries a node's branches one by one, so a code is spelled in a few small digits.
_DIGIT_BITS, _PAIR_BITS = 6, 24


@kernel
def _longest_first(starts: Array, lengths: Array, size: int) -> Array:
    """Return which of the matches: (n,), in order of priority, overlap no kept one."""
    taken = np.zeros(size, np.bool_)
    kept = np.zeros(len(starts), np.bool_)
    for match in range(len(starts)):
        covered = taken[starts[match] : starts[match] + lengths[match]]
        if not covered.any():
            covered[:] = True
            kept[match] = True
    return kept


def _pair_hashes(codes: Array) -> Array:
    mixed = (codes[:-1] * np.uint32(0x9E3779B1) ^ codes[1:]) * np.uint32(0x85EBCA6B)
    return mixed >> np.uint32(32 - _PAIR_BITS)


@dataclass(frozen=True)
class TermFinder:
    """Gives term i the id `len(codes) + i`. `spelled` has the terms' codes, end to end."""

    codes: Array
    spelled: Array
    lengths: Array

    @cached_property
    def _digits(self) -> int:
        return -(-int(self.codes.max()).bit_length() // _DIGIT_BITS)

    def _as_text(self, codes: Array) -> str:
        """Return codes as a string for the automaton.

        Each place within a code has characters of its own, so no match starts inside one.
        """
        places = np.arange(self._digits, dtype=np.uint32)
        digits = codes[:, None] >> places * _DIGIT_BITS & (1 << _DIGIT_BITS) - 1
        return (digits | places + 1 << _DIGIT_BITS).astype("<u2").tobytes().decode("utf-16-le")

    @cached_property
    def _automaton(self) -> ahocorasick.Automaton:
        automaton, text = ahocorasick.Automaton(ahocorasick.STORE_INTS), self._as_text(self.spelled)
        edges = np.cumsum(np.append(0, self.lengths)) * self._digits
        for index, (start, stop) in enumerate(pairwise(edges.tolist())):
            automaton.add_word(text[start:stop], index)
        automaton.make_automaton()
        return automaton

    @cached_property
    def _known_pairs(self) -> Array:
        known = np.zeros(1 << _PAIR_BITS, bool)
        known[_pair_hashes(self.spelled)] = True
        return known

    def _in_play(self, codes: Array) -> Array:
        """Return the places of the few tokens that may stand beside their neighbour in some
        term.
        """
        pairs = np.pad(looked_up(self._known_pairs, _pair_hashes(codes)), 1)
        return np.flatnonzero(pairs[1:] | pairs[:-1])

    def matches(self, stream: TokenStream, shard: int) -> Array:
        """Return the place in the corpus, the length and the id of each term that starts in a
        shard.
        """
        if not len(self.lengths):
            return np.empty((0, 3), np.int64)
        span = stream.read(shard, self.codes.view(np.int32))
        codes = span.tokens.view(np.uint32)
        places = self._in_play(codes)
        found = chain.from_iterable(self._automaton.iter(self._as_text(codes[places])))
        ends, terms = np.fromiter(found, int).reshape(-1, 2).T
        lengths, ends = self.lengths[terms], ends // self._digits
        starts = places[ends - lengths + 1]
        is_unbroken = places[ends] - starts < lengths
        starts, lengths, terms = starts[is_unbroken], lengths[is_unbroken], terms[is_unbroken]
        order = np.lexsort((starts, -lengths))
        kept = order[_longest_first(starts[order], lengths[order], len(codes))]
        kept = kept[np.argsort(starts[kept])]
        kept = kept[(starts[kept] >= span.start) & (starts[kept] < span.stop)]
        ids = terms[kept] + len(self.codes)
        return np.column_stack([starts[kept] + span.offset, lengths[kept], ids])


@dataclass(frozen=True)
class TermMerger:
    """Merges the matches that a folder holds, so that the text is searched only once."""

    folder: Folder
    first_id: int

    def __call__(self, span: Span) -> Span:
        matches = self.folder.load("matches")
        edges = span.offset + REACH, span.offset + len(span.tokens) - REACH - MAX_TERM_TOKENS
        places, lengths, ids = matches[slice(*np.searchsorted(matches[:, 0], edges))].T
        merged = span.merged(places - span.offset, lengths.copy(), ids.copy())
        return replace(merged, is_new=merged.tokens >= self.first_id)


def term_finder(
    terms: Sequence[str], vocabulary: Vocabulary, lemmas: Mapping[str, str]
) -> tuple[TermFinder, list[str]]:
    """Return the finder and the names of its new ids. Forms of one headword match each other.

    Terms with a word that the text lacks drop out.
    """
    spelled = [[lemmas.get(token, token) for token in tokens] for tokens in vocabulary.spell(terms)]
    for term, tokens in zip(terms, spelled, strict=True):
        if len(tokens) > MAX_TERM_TOKENS:
            raise SpembedError(
                f"The term {shown(term)} has {len(tokens)} tokens; the limit is "
                f"{MAX_TERM_TOKENS}. Put one term on each line."
            )
    wanted = dict.fromkeys(chain.from_iterable(spelled))
    forms = [*wanted, *(form for form, head in lemmas.items() if head in wanted)]
    codes = np.full(len(vocabulary.counts), _OTHER, np.uint32)
    code_of: dict[str, int] = {}
    for form, found in zip(forms, vocabulary.find(forms).tolist(), strict=True):
        if found >= 0:
            codes[found] = code_of.setdefault(lemmas.get(form, form), len(code_of) + 1)
    names: dict[tuple[int, ...], str] = {}
    for term, tokens in zip(terms, spelled, strict=True):
        if len(tokens) > 1 and all(token in code_of for token in tokens):
            names.setdefault(tuple(code_of[token] for token in tokens), term)
    joined, lengths = np.fromiter(chain(*names), np.uint32), np.fromiter(map(len, names), int)
    return TermFinder(codes, joined, lengths), list(names.values())


def check_term_count(count: int) -> None:
    if count > MAX_TERMS:
        raise SpembedError(f"{count:,} terms are too many. Give at most {MAX_TERMS:,}.")
