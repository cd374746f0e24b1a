from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import corpus_of, type_names

import spembed
from spembed.compute import runner as running
from spembed.compute.runner import Runner
from spembed.compute.tally import Tally
from spembed.corpus.multiword import Text
from spembed.corpus.stream import TokenStream
from spembed.counting import windows
from spembed.counting.matcher import PATTERN_BITS, ROW_BITS, Matcher, split_keys
from spembed.counting.pairs import PairCounts, count_pairs
from spembed.files.storage import Folder
from spembed.linalg.ppmi import ppmi
from spembed.store.stage import Stage

PATTERNS = [
    tuple(text.split()) for text in ("X and Y", "X or Y", "or X and Y", "Y , X ,", "X and or Y")
]
WORDS = ["a", "b", "c", "d", "and", "or"]
lines = st.lists(
    st.lists(st.sampled_from([*WORDS, "and", "or", ",", "7"]), min_size=1, max_size=40),
    min_size=1,
    max_size=5,
)
layouts = st.tuples(st.integers(8, 300), st.integers(1, 3))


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
        folder.save("pairs", run)
        summed = PairCounts(folder, list("pqrst"), 6, np.arange(6)).matrix(["p", "s", "t"])
    dense = np.zeros((6, 6))
    for (x, y, index), at in expected.items():
        dense[x, y] += len(at) * (index in (0, 3, 4))
    assert (summed.toarray() == dense + dense.T).all()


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
                    counts[rows[at], 2 * rows[other] + (other > at)] += 1
            elif abs(other - at) <= 2:
                column = 4 * rows[other] + [-2, -1, 1, 2].index(other - at)
                counts[rows[at], rows[other] if kind == windows.BAG else column] += 1
    return counts


@pytest.mark.parametrize("kind", [windows.BAG, windows.POSITIONAL, windows.TOPIC])
@given(lines, layouts, st.integers(1, 6))
def test_windows_match_the_twin(kind, lines, layout, contexts):
    lines = [*lines, WORDS, ["a", *"," * 10, "b", *"," * 11, "a"]]
    with corpus_of(lines, *layout) as (vocabulary, runner):
        folder, stream = Folder(runner.scratch), TokenStream.open(vocabulary)
        windows.count_windows(stream, rows_of(vocabulary), contexts, kind, folder, runner)
        counted = windows.WindowCounts(folder)
        found = {
            (row + start, column): count
            for number, start in enumerate(counted.starts[:-1])
            for (row, column), count in counted.block(number).todok().items()
        }
    assert found == naive_windows(lines, kind, contexts)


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
    total = Tally(Runner(1, running.BASE_MEMORY + running.JOB_MEMORY, Path()), width=4)
    list(total.count(lambda _: run, range(shards)))
    folder = Folder(Path())
    folder.save_rows("pairs", total.pieces(np.asarray), np.int64, (4,))
    counts = PairCounts(folder, ["p"], 4, np.arange(4))
    assert counts.between(0, 1)[0, 1:].tolist() == [each * shards, 2**33, 2**34]
    matrix = counts.matrix(["p"])
    assert int(matrix.sum()) == 2 * shards * (each + 1)
    assert ppmi(matrix)[2, 3] == pytest.approx(np.log(2 * (each + 1)))


def test_window_counts_past_two_to_the_32_are_exact():
    class ConstructedShards:
        def tally(self, count, label, runner):
            total = Tally(runner)
            for _ in range(3):
                total.add(np.array([[1, 2**31 + 1], [2, 5]]))
            return total

    folder = Folder(Path())
    windows.count_windows(
        ConstructedShards(), np.array([-1, 0, 1]), 2, windows.BAG, folder, Runner()
    )
    counted = windows.WindowCounts(folder)
    assert counted.block(0).toarray().tolist() == [[0, 3 * 2**31 + 3], [15, 0]]
    assert counted.column_sums.tolist() == [15, 3 * 2**31 + 3]


def test_word_counts_past_two_to_the_32_survive_an_add(monkeypatch):
    workspace = spembed.Workspace()
    workspace.build(["cats and dogs"], patterns="schwartz2015", min_count=1)
    text = Folder(next(workspace.path.glob("spembed-stages/*-text-*")))
    text.save("counts", text.load("counts") * 2**32)
    monkeypatch.setattr(Stage, "is_intact", lambda stage, folder, runner: folder.path.exists())
    assert workspace.add(["cats and mice"]) == 3 * 2**32 + 3
