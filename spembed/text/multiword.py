"""The corpus with its terms and phrases: extra word types after the ordinary ones.

A phrase takes the place of its words, as in word2phrase. A term is counted beside them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

import numpy as np

from spembed.arrays import Array
from spembed.progress import log
from spembed.runner import Runner
from spembed.storage.folders import Folder
from spembed.text.phrases import THRESHOLDS, PhraseMerger, find_phrases
from spembed.text.stream import TokenStream
from spembed.text.terms import TermMerger, term_finder
from spembed.text.tokens.normaliser import headword
from spembed.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class Text:
    """What counting reads. `counts` covers the vocabulary's types, then the `merged` ones."""

    vocabulary: Vocabulary
    stream: TokenStream
    counts: Array
    merged: Sequence[str] = ()
    terms: int = 0

    @classmethod
    def plain(cls, vocabulary: Vocabulary) -> "Text":
        return cls(vocabulary, TokenStream.open(vocabulary), vocabulary.counts)


def _count_types(stream: TokenStream, size: int, shard: int) -> Array:
    span = stream.read(shard)
    return np.bincount(span.tokens[span.start : span.stop], minlength=size)


def _recount(stream: TokenStream, size: int, runner: Runner) -> Array:
    parts = stream.scan(partial(_count_types, stream, size), "Counting words", runner)
    return sum(parts, np.zeros(size, np.int64))


def find_multiwords(
    text: Text,
    terms: Sequence[str],
    lemmas: Mapping[str, str],
    protected: Sequence[str] | None,
    folder: Folder,
    runner: Runner,
) -> None:
    """Merge the terms and then, if `protected` words are given, phrases without those words."""
    vocabulary, stream, counts = text.vocabulary, text.stream, text.counts
    plain_size = len(counts)
    names: list[str] = []
    term_counts = np.zeros(0, np.int64)
    if terms:
        finder, names = term_finder(terms, vocabulary, lemmas)
        term_counts = np.zeros(len(names), np.int64)
        with folder.appending("matches", np.int64, (3,)) as append:
            for matches in stream.scan(partial(finder.matches, stream), "Finding terms", runner):
                append(matches)
                np.add.at(term_counts, matches[:, 2] - plain_size, 1)
        counts = np.append(counts, 0 * term_counts)
        log.info("Found %d of the %d terms.", np.count_nonzero(term_counts), len(terms))
    folder.save_record("terms", {"count": len(names)})
    if protected is not None:
        mergeable = np.zeros(len(counts), bool)
        mergeable[vocabulary.word_ids] = True
        pattern_ids = vocabulary.find_any_case(protected)
        mergeable[pattern_ids[pattern_ids >= 0]] = False
        for number, threshold in enumerate(THRESHOLDS):
            pairs = find_phrases(stream, counts, mergeable, threshold, runner)
            ids = np.unique(pairs[pairs < plain_size])
            name = dict(zip(ids.tolist(), map(headword, vocabulary.names(ids)), strict=True))
            name.update(enumerate(names, plain_size))
            joined = [f"{name[first]} {name[second]}" for first, second in pairs.tolist()]
            is_new = ~np.isin(np.array(joined, str), names)
            folder.save(f"phrases-{number}", pairs := pairs[is_new])
            names += compress(joined, is_new)
            stream = stream.merging(PhraseMerger(pairs, len(counts)))
            counts = _recount(stream, plain_size + len(names), runner)
            mergeable = np.pad(mergeable, (0, len(pairs)), constant_values=True)
    folder.save_strings("names", names)
    counts = counts.copy()
    counts[plain_size : plain_size + len(term_counts)] = term_counts
    folder.save("counts", counts)


def open_multiwords(text: Text, folder: Folder) -> Text:
    vocabulary, stream = text.vocabulary, text.stream
    terms = folder.load_record("terms")["count"]
    size = len(vocabulary.counts) + terms
    if terms:
        stream = replace(stream, terms=TermMerger(folder, len(vocabulary.counts)))
    for number in range(len(THRESHOLDS)):
        if folder.has(f"phrases-{number}"):
            pairs = folder.indices(f"phrases-{number}", (None, 2), 0, size)
            stream = stream.merging(PhraseMerger(pairs, size))
            size += len(pairs)
    counts = folder.array("counts", (np.int64,), (size,))
    return Text(vocabulary, stream, counts, folder.load_strings("names"), terms)
