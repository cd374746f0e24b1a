import statistics
from collections import Counter
from dataclasses import replace
from itertools import chain, pairwise, product, takewhile
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import sparse
from support import corpus_of, stream_tokens, type_names

import spembed
from spembed import runner as running
from spembed.counting import cooccurrence, distances, function_words, links, sampling, windows
from spembed.counting.lemmas import usage
from spembed.numeric.counter import ExternalCounter
from spembed.numeric.hashing import word_hashes
from spembed.numeric.ppmi import ppmi
from spembed.numeric.spill import SpillStore
from spembed.patterns.matcher import PATTERN_BITS, ROW_BITS, Matcher, split_keys
from spembed.patterns.pairs import PairCounts, count_pairs
from spembed.runner import Runner
from spembed.storage.folders import Folder
from spembed.storage.stage import Stage
from spembed.text import boilerplate
from spembed.text.multiword import Text
from spembed.text.stream import Span, TokenStream, looked_up

PATTERNS = [
    tuple(text.split()) for text in ("X and Y", "X or Y", "or X and Y", "Y , X ,", "X and or Y")
]
WORDS = ["a", "b", "c", "d", "and", "or"]
lines = st.lists(
    st.lists(st.sampled_from([*WORDS, "and", "or", ",", "7"]), min_size=1, max_size=40),
    min_size=1,
    max_size=5,
).map(lambda lines: [*lines, ["a"]])
layouts = st.tuples(st.integers(8, 300), st.integers(1, 3))
# A long line in the smallest shards takes seconds, so the tests that add one try that once.
wider_layouts = st.tuples(st.integers(60, 300), st.integers(1, 3))


def rows_of(vocabulary):
    return np.array(
        [WORDS.index(w) if w in WORDS else -1 for w in type_names(vocabulary)], np.int32
    )


def naive_instances(tokens):
    found = {}
    for index, pattern in enumerate(PATTERNS):
        for start in range(len(tokens) - len(pattern) + 1):
            pairs = list(zip(pattern, tokens[start:], strict=False))
            x, y = dict(pairs)["X"], dict(pairs)["Y"]
            if all(p in "XY" or p == t for p, t in pairs) and x != y and {x, y} <= set(WORDS):
                key = WORDS.index(x), WORDS.index(y), index
                found.setdefault(key, []).append(start + pattern.index("X"))
    return found


@given(lines, layouts)
def test_pairs_match_the_twin(lines, layout):
    expected = naive_instances([token for line in lines for token in [*line, "\n"]])
    with corpus_of(lines, *layout) as (vocabulary, runner):
        matcher = Matcher.compile(PATTERNS, Text.plain(vocabulary), rows_of(vocabulary))
        run = np.concatenate(list(count_pairs(matcher, runner, np.asarray, placed=True)))
        table = np.column_stack([*split_keys(run[:, 0]), run[:, 1:]]).tolist()
        assert table == [[*key, len(at), at[0], at[-1]] for key, at in sorted(expected.items())]

        folder = Folder(runner.scratch)
        folder.save("pairs", run[:, :2])
        summed = PairCounts(folder, list("pqrst"), 6, np.arange(6)).matrix(["p", "s", "t"])
    dense = np.zeros((6, 6))
    for (x, y, index), at in expected.items():
        dense[x, y] += len(at) * (index in (0, 3, 4))
    assert (summed.toarray() == dense + dense.T).all()


def sampler_of(centres):
    probabilities = np.array([(row in centres) << 24 for row in range(len(WORDS) + 1)], np.int32)
    return sampling.Sampler(probabilities, word_hashes(WORDS))


def counts_of(finder, runner):
    with cooccurrence.count_contexts(finder, "", runner) as counted:
        return dict(sparse.vstack(list(counted.blocks(sparse.csr_array))).todok().items())


@given(
    st.lists(st.lists(st.tuples(*map(st.integers, [0] * 3, [4, 150, 2]))), min_size=1, max_size=9),
    st.integers(1, 30),
    st.lists(st.integers(0, 149), unique=True, min_size=1),
    st.sampled_from([0, 400, 1 << 20]),
)
def test_context_counts_match_the_twin(shards, block, kept, spare):
    tables = [np.array(uses, np.uint16).reshape(-1, 3) for uses in shards]
    finder = SimpleNamespace(
        stream=TokenStream(None, None, (1,) * len(shards)),
        shape=(5, 150),
        uses=lambda shard: (tables[shard][:, 0].astype(np.int32), tables[shard][:, 1:].copy()),
    )
    dense = np.zeros((5, 151))
    for row, *contexts in chain(*shards):
        np.add.at(dense[row], contexts, 1)
    runner = Runner(2, running.BASE_MEMORY + 2 * running.JOB_MEMORY + spare, Path())
    with (
        patch.object(cooccurrence, "BLOCK_CONTEXTS", block),
        cooccurrence.count_contexts(finder, "", runner) as counted,
    ):
        assert (counted.column_sums == dense[:, 1:].sum(axis=0)).all()
        counted.keep(np.array(kept))
        found = np.vstack(list(counted.blocks(sparse.csr_array.toarray)))
    assert (found == dense[:, 1:][:, kept]).all()
    assert (counted.column_sums == found.sum(axis=0)).all()
    assert not any(Path().iterdir())


def naive_windows(lines, kind, contexts):
    counts = Counter()
    for line in lines:
        rows = [WORDS.index(token) if token in WORDS else -1 for token in line]
        content = [at for at, row in enumerate(rows) if row >= 0]
        for at, other in (
            (a, b) for a in content for b in content if a != b and rows[b] < contexts
        ):
            if kind == windows.TOPIC:
                steps = abs(content.index(at) - content.index(other))
                if steps <= windows.TOPIC_WORDS and abs(at - other) <= windows.TOPIC_REACH:
                    counts[rows[at], rows[other]] += 1
            elif abs(other - at) <= 2:
                column = 4 * rows[other] + [-2, -1, 1, 2].index(other - at)
                counts[rows[at], rows[other] if kind == windows.BAG else column] += 1
    return counts


@pytest.mark.slow
@pytest.mark.parametrize("kind", [windows.BAG, windows.POSITIONAL, windows.TOPIC])
@given(lines, wider_layouts, st.integers(1, 6), st.sets(st.integers(0, 5), min_size=3))
@example([WORDS[::-1]], (8, 2), 6, set(range(6)))
def test_windows_match_the_twin(kind, lines, layout, contexts, centres):
    lines = [*lines, WORDS, ["a", *"," * 54, "b", *"," * 55, "a"]]
    with corpus_of(lines, *layout) as (vocabulary, runner):
        text = TokenStream.open(vocabulary), rows_of(vocabulary), sampler_of(centres)
        found = counts_of(windows.WindowFinder(*text, contexts, kind), runner)
    expected = naive_windows(lines, kind, contexts)
    assert found == {key: count for key, count in expected.items() if key[0] in centres}


def flat_rows(lines):
    tokens = [token for line in lines for token in [*line, "\n"]]
    return [WORDS.index(token) if token in WORDS else -1 for token in tokens]


@given(lines, layouts, st.integers(1, 6), st.sets(st.integers(0, 5), min_size=3))
def test_links_match_the_twin(lines, layout, partners, centres):
    labels, rows, expected = np.array([0, 0, 0, 0, 1, 2], np.int32), flat_rows(lines), Counter()
    stops = [at for at, row in enumerate(rows) if row < 4]
    for left, right in pairwise(stops):
        x, y, label = rows[left], rows[right], labels[rows[left + 1]] * (right > left + 1)
        if min(x, y) >= 0 and right - left - 1 <= links.MAX_GAP:
            for word, other, side in ((x, y, 1), (y, x, 0)):
                if other < partners and word in centres:
                    expected[word, (label * partners + other) * 2 + side] += 1
    with corpus_of(lines, *layout) as (vocabulary, runner):
        text = TokenStream.open(vocabulary), rows_of(vocabulary), sampler_of(centres)
        assert counts_of(links.LinkFinder(*text, labels, partners), runner) == expected


@pytest.mark.slow
@given(lines, wider_layouts)
@example([WORDS[::-1]], (8, 2))
def test_counts_by_distance_match_the_twin(lines, layout):
    pairs, reach = np.array(np.tril_indices(len(WORDS), -1)), distances.BANDS[-1]
    met, room = np.zeros((2, pairs.shape[1], len(distances.BANDS)))
    for (pair, (first, second)), line in product(enumerate(pairs.T), [*lines, WORDS * 25]):
        for at in (at for at, word in enumerate(line) if word == WORDS[first]):
            for side in (line[:at][::-1][:reach], line[at + 1 :][:reach]):
                bands = np.searchsorted(distances.BANDS, np.arange(len(side)) + 1)
                np.add.at(room[pair], bands, 1)
                if WORDS[second] in side:
                    met[pair, bands[side.index(WORDS[second])]] += 1
    with corpus_of([*lines, WORDS * 25], *layout) as (vocabulary, runner):
        text = TokenStream.open(vocabulary), rows_of(vocabulary), np.ones(len(WORDS))
        found = distances.count_by_distance(*text, word_hashes(WORDS), pairs, 1, runner)
        assert np.array_equal(found, [met, room])


def naive_draw(line, at):
    running, padded = int(sampling._ODD), [*[0] * 4, *line, *[0] * 4]
    for offset in (0, -1, 1, -2, 2, -3, 3, -4, 4):
        running = (running + padded[at + 4 + offset]) * int(sampling._ODD) % 2**32
        running ^= running >> 15
    return running * int(sampling._ODD) % 2**32 >> 8


@given(lines, layouts, st.integers(0, 1 << 24))
def test_uses_are_drawn_by_the_words_of_their_line(lines, layout, probability):
    with corpus_of(lines, *layout) as (vocabulary, _):
        stream, names = TokenStream.open(vocabulary), type_names(vocabulary)
        spans = list(map(stream.read, stream.shards))
    sampler = sampling.Sampler(np.array([0, *[probability] * 20], np.int32), word_hashes(names))
    found = [at for span in spans for at in span.positions(sampler.places(span))]
    numbered = [(word_hashes(line) % 2**32).tolist() for line in lines]
    draws = [d for ids in numbered for d in [*(naive_draw(ids, i) for i in range(len(ids))), 1e9]]
    assert found == [at for at, draw in enumerate(draws) if draw < probability]


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), min_size=8, max_size=40))
def test_new_tokens_are_drawn_as_they_would_be_among_all(marked):
    tokens, is_new = map(np.array, zip(*marked, strict=True))
    span = Span(tokens.astype(np.int32), sampling.REACH, len(tokens) - sampling.REACH, 0)
    sampler = sampling.Sampler(np.full(6, 1 << 23, np.int32), word_hashes(list("abcdef")))
    found = sampler.is_drawn(replace(span, is_new=is_new))
    assert found.tolist() == (sampler.is_drawn(span) & is_new).tolist()


@given(st.lists(st.integers(0, 9)))
def test_looking_up_is_indexing(ids):
    table = np.arange(10, dtype=np.int16) ** 2
    assert looked_up(table, np.array(ids, np.int32)).tolist() == [one**2 for one in ids]


@given(st.lists(st.integers(0, 11), min_size=2, max_size=60))
def test_closings_match_the_twin(codes):
    expected = Counter((first // 2, second % 2) for first, second in pairwise(codes))
    found = function_words._count_closings(np.array(codes, np.int32), 0, len(codes) - 1)
    assert dict(sparse.dok_array(found).items()) == expected


@pytest.mark.slow
@given(st.lists(st.lists(st.sampled_from("ab."), max_size=16), min_size=1, max_size=30), layouts)
def test_boilerplate_matches_the_twin(lines, layout):
    lines = [list("aaaaab"), *lines, *lines[:2] * 5]
    sentences = [s for line in lines for s in "".join(line).split(".")]
    copies = Counter(sentence for sentence in sentences if len(sentence) >= 5)
    least = 2 * statistics.median_low(copies.values())
    kept = "".join(sentence for sentence in sentences if copies[sentence] < least)
    with (
        corpus_of(lines, *layout) as (vocabulary, runner),
        patch.multiple(boilerplate, COPIES=2, LEAST_SENTENCES=1),
    ):
        whole, folder, names = (
            Text.plain(vocabulary),
            Folder(runner.scratch),
            type_names(vocabulary),
        )
        boilerplate.find_boilerplate(whole, folder, runner)
        text = boilerplate.without_boilerplate(whole, folder)
        assert "".join(filter(str.isalpha, stream_tokens(text.stream, names))) == kept
        assert text.counts[names.index("a")] == kept.count("a")


@given(st.lists(st.integers(0, 199), min_size=13, max_size=60))
def test_usage_contexts_match_the_twin(tokens):
    places, topic_of = range(6, len(tokens) - 6), np.arange(200, dtype=np.uint16) % 5 * 400
    found = usage._contexts(np.array(tokens, np.int32), np.array(places), topic_of)
    for at, contexts in zip(places, found.tolist(), strict=True):
        assert contexts[:2] == [1 + min(tokens[at - 1], 150), 152 + min(tokens[at + 1], 150)]
        sides = tokens[at - 6 : at][::-1], tokens[at + 1 : at + 7]
        around = [topic_of[token] for side in sides for token in takewhile(bool, side)]
        assert sorted(filter(None, contexts[2:])) == sorted(filter(None, around))


def test_ids_past_16_bits_are_read_back_in_shards_and_margins():
    words = [f"w{number % 100_000}" for number in range(0, 7 * 240_000, 7)]
    with corpus_of([" ".join(words)], 700_000) as (vocabulary, _):
        stream, names = TokenStream.open(vocabulary), type_names(vocabulary)
        assert len(stream.sizes) == 3 and vocabulary.corpus.load("escaped-0").size > 1000
        span = stream.read(1)
    first, last = span.start - 200, span.stop + 200
    expected = words[first + span.offset : last + span.offset]
    assert [names[token] for token in span.tokens[first:last]] == expected


def test_counts_add_up_over_patterns_and_orders():
    text = ["cats and dogs"] + ["cats or dogs"] * 3 + ["dogs as well as cats"] * 7
    vectors = spembed.build(text, patterns="schwartz2015", min_count=1)
    assert vectors.explain("cats", "dogs").count == 11


def test_counts_past_two_to_the_32_are_exact():
    each, shards = 2**31 + 1, 40
    run = np.array(
        [
            [(0 << ROW_BITS | 1) << PATTERN_BITS, each, 2**33, 2**34],
            [(2 << ROW_BITS | 3) << PATTERN_BITS, 1, 0, 0],
        ]
    )
    total = ExternalCounter(Runner(1, running.BASE_MEMORY + running.JOB_MEMORY, Path()), width=4)
    list(total.count(lambda _: run, range(shards)))
    folder = Folder(Path())
    summed = np.concatenate(list(total.pieces(np.asarray)))
    folder.save("pairs", summed[:, :2])
    counts = PairCounts(folder, ["p"], 4, np.arange(4))
    assert summed[0, 1:].tolist() == [each * shards, 2**33, 2**34]
    matrix = counts.matrix(["p"])
    assert int(matrix.sum()) == 2 * shards * (each + 1)
    assert ppmi(matrix)[2, 3] == pytest.approx(np.log(2 * (each + 1)))


def test_window_counts_past_two_to_the_32_are_exact(monkeypatch):
    def magnified(*given, add_up=cooccurrence._add_up):
        counts, *places = add_up(*given)
        return counts * 2**31, *places

    monkeypatch.setattr(cooccurrence, "_add_up", magnified)
    monkeypatch.setattr(cooccurrence, "BLOCK_CONTEXTS", 1)
    with SpillStore(Runner()) as store:
        for _ in range(3):
            store.add((np.array([0, 3]), np.ones(3, np.uint16), np.array([0, 3 << 30], np.uint32)))
        counted = cooccurrence.CooccurrenceCounts(store, (1, 1), Runner())
        assert list(counted.blocks(np.sum)) == [9 << 31] and counted.column_sums == [9 << 30]


def test_word_counts_past_two_to_the_32_survive_an_add(monkeypatch):
    workspace = spembed.Workspace()
    workspace.build(["cats and dogs"], patterns="schwartz2015", min_count=1)
    text = Folder(next(workspace.path.glob("spembed-stages/*-text-*")))
    text.save("counts", text.load("counts") * 2**32)
    monkeypatch.setattr(Stage, "is_intact", lambda stage, folder, runner: folder.path.exists())
    assert workspace.add(["cats and mice"]) == 3 * 2**32 + 3
