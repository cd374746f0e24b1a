from collections import Counter
from itertools import pairwise
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import corpus_of, stream_tokens, type_names

from spembed.storage.folders import Folder
from spembed.text.phrases import DISCOUNT, PhraseMerger, find_phrases
from spembed.text.stream import TokenStream
from spembed.text.terms import TermMerger, term_finder

word = st.sampled_from(["a", "b", "ab", "c"])
lines = st.lists(st.lists(word, min_size=10, max_size=40), min_size=1, max_size=5)
terms = st.lists(st.lists(word, min_size=2, max_size=4), max_size=5)


def flat(lines):
    return [token for line in lines for token in [*line, "\n"]]


def naive_merge(tokens, terms):
    """Longest first, and then from left to right."""
    merged, taken = list(tokens), set()
    places = [
        (-len(t), at) for t in terms for at in range(len(tokens)) if tokens[at : at + len(t)] == t
    ]
    for length, at in sorted(places):
        if taken.isdisjoint(span := range(at, at - length)):
            taken.update(span)
            merged[at : at - length] = [" ".join(tokens[at : at - length])] + [None] * (-length - 1)
    return list(filter(None, merged))


@pytest.mark.slow
@given(lines, terms, st.integers(8, 300), st.sampled_from([1, 6]), st.sampled_from([2, 16]))
def test_terms_match_the_twin(lines, terms, shard_bytes, digit_bits, pair_bits):
    sizes = patch.multiple("spembed.text.terms", _DIGIT_BITS=digit_bits, _PAIR_BITS=pair_bits)
    with sizes, corpus_of(lines, shard_bytes) as (vocabulary, runner):
        finder, names = term_finder([" ".join(term) for term in terms], vocabulary, {})
        plain, folder = TokenStream.open(vocabulary), Folder(runner.scratch)
        folder.save_rows("matches", (finder.matches(plain, n) for n in plain.shards), int, (3,))
        stream = plain.merging(TermMerger(folder, len(vocabulary.counts)))
        assert stream_tokens(stream, type_names(vocabulary) + names) == naive_merge(
            flat(lines), terms
        )


@given(lines, st.integers(50, 300), st.sampled_from([0.013, 0.31, 0.77]))
def test_phrases_match_the_twin(lines, shard_bytes, threshold):
    tokens = flat(lines)
    counts = Counter(tokens)
    expected = [
        [a, b]
        for (a, b), count in Counter(pairwise(tokens)).items()
        if (count - DISCOUNT) * len(tokens) / counts[a] / counts[b] > threshold
        and a != b
        and not {a, b} & {"\n", "c"}
    ]
    with corpus_of(lines, shard_bytes) as (vocabulary, runner):
        names, stream = type_names(vocabulary), TokenStream.open(vocabulary)
        pairs = find_phrases(
            stream, vocabulary.counts, ~np.isin(names, ["\n", "c"]), threshold, runner
        )
        found = [[names[a], names[b]] for a, b in pairs]
        assert sorted(found) == sorted(expected)
        merged = stream.merging(PhraseMerger(pairs, len(names)))
        assert stream_tokens(merged, names + [" ".join(p) for p in found]) == naive_merge(
            tokens, found
        )
