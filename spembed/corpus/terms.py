"""Merge the user's own multi-word terms.

Each word of a term gets a character, so Aho-Corasick runs over one character a token: a match
can only start and end on word boundaries, whatever the text's case and spacing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import ahocorasick
import numpy as np

from spembed.arrays import Array
from spembed.compute.jit import kernel
from spembed.corpus.stream import REACH, Span, TokenStream
from spembed.corpus.vocabulary import Vocabulary
from spembed.errors import SpembedError, shown
from spembed.files.storage import Folder

MAX_TERMS, BYTES_PER_TERM = 1_000_000, 700
MAX_TERM_TOKENS = 32
_OTHER = 1
_FIRST_CHARACTER = 0xE000  # Past the surrogates, which no string may hold.
_MAX_TERM_WORDS = 0x110000 - _FIRST_CHARACTER


@kernel
def _longest_first(starts: Array, lengths: Array, size: int) -> Array:
    """Which matches to keep, given in order of priority: those that overlap no kept one."""
    taken = np.zeros(size, np.bool_)
    kept = np.zeros(len(starts), np.bool_)
    for match in range(len(starts)):
        covered = taken[starts[match] : starts[match] + lengths[match]]
        if not covered.any():
            covered[:] = True
            kept[match] = True
    return kept


@dataclass(frozen=True)
class TermFinder:
    """Gives the term spelled `keys[i]` the id `len(characters) + i`."""

    characters: Array
    keys: list[str]

    @cached_property
    def _automaton(self) -> tuple[ahocorasick.Automaton, Array]:
        automaton = ahocorasick.Automaton(ahocorasick.STORE_INTS)
        for index, key in enumerate(self.keys):
            automaton.add_word(key, index)
        automaton.make_automaton()
        return automaton, np.array([len(key) for key in self.keys])

    def matches(self, stream: TokenStream, shard: int) -> Array:
        """The place in the corpus, the length and the id of each term that starts in a shard."""
        if not self.keys:
            return np.empty((0, 3), np.int64)
        span = stream.read(shard)
        automaton, term_lengths = self._automaton
        text = self.characters[span.tokens].tobytes().decode("utf-32-le")
        ends, terms = np.fromiter(chain.from_iterable(automaton.iter(text)), int).reshape(-1, 2).T
        lengths = term_lengths[terms]
        starts = ends - lengths + 1
        order = np.lexsort((starts, -lengths))
        kept = order[_longest_first(starts[order], lengths[order], len(text))]
        kept = kept[np.argsort(starts[kept])]
        kept = kept[(starts[kept] >= span.start) & (starts[kept] < span.stop)]
        ids = terms[kept] + len(self.characters)
        return np.column_stack([starts[kept] + span.offset, lengths[kept], ids])


@dataclass(frozen=True)
class TermMerger:
    """Merges the matches that a folder holds, so that the text is searched only once."""

    folder: Folder

    def __call__(self, span: Span) -> Span:
        matches = self.folder.load("matches")
        edges = span.offset + REACH, span.offset + len(span.tokens) - REACH - MAX_TERM_TOKENS
        places, lengths, ids = matches[slice(*np.searchsorted(matches[:, 0], edges))].T
        return span.merged(places - span.offset, lengths.copy(), ids.copy())


def term_finder(
    terms: Sequence[str], vocabulary: Vocabulary, heads: Mapping[str, str]
) -> tuple[TermFinder, list[str]]:
    """The finder and the names of its new ids. Forms of one headword match each other.

    Terms with a word that the text lacks drop out.
    """
    spelled = [[heads.get(token, token) for token in tokens] for tokens in vocabulary.spell(terms)]
    for term, tokens in zip(terms, spelled, strict=True):
        if len(tokens) > MAX_TERM_TOKENS:
            raise SpembedError(
                f"The term {shown(term)} has {len(tokens)} tokens; the limit is "
                f"{MAX_TERM_TOKENS}. Put one term on each line."
            )
    wanted = dict.fromkeys(chain.from_iterable(spelled))
    forms = [*wanted, *(form for form, head in heads.items() if head in wanted)]
    characters = np.full(len(vocabulary.counts), _OTHER, "<u4")
    code_of: dict[str, int] = {}
    for form, found in zip(forms, vocabulary.find(forms).tolist(), strict=True):
        if found >= 0:
            characters[found] = code_of.setdefault(
                heads.get(form, form), _FIRST_CHARACTER + len(code_of)
            )
    if len(code_of) > _MAX_TERM_WORDS:
        raise SpembedError(f"The terms use over {_MAX_TERM_WORDS:,} distinct words. Give fewer.")
    names: dict[str, str] = {}
    for term, tokens in zip(terms, spelled, strict=True):
        if len(tokens) > 1 and all(token in code_of for token in tokens):
            names.setdefault("".join(chr(code_of[token]) for token in tokens), term)
    return TermFinder(characters, list(names)), list(names.values())


def check_term_count(count: int) -> None:
    if count > MAX_TERMS:
        raise SpembedError(f"{count:,} terms are too many. Give at most {MAX_TERMS:,}.")
