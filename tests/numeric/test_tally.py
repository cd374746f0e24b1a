import tempfile
from collections import Counter
from pathlib import Path
from unittest import mock

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from spembed import runner as running
from spembed.numeric import counter, runs
from spembed.runner import Runner

keys = st.lists(st.integers(0, 30) | st.integers(0, 2**63 - 2), max_size=50)


def as_run(values):
    return runs.count_keys(np.array(values, np.int64))


@given(st.lists(keys, min_size=1, max_size=5))
def test_merged_counts_match_a_counter(parts):
    expected = sorted(Counter(key for part in parts for key in part).items())
    assert list(map(tuple, runs.merge_runs(map(as_run, parts)).tolist())) == expected


@given(st.lists(keys, min_size=1, max_size=5))
def test_merged_runs_keep_the_first_and_last_place(parts):
    places, placed, offset = {}, [], 0
    for part in parts:
        for place, key in enumerate(part, offset):
            places.setdefault(key, []).append(place)
        placed.append(
            runs.count_placed_keys(np.array(part, np.int64), offset + np.arange(len(part)))
        )
        offset += len(part)
    expected = [[key, len(at), at[0], at[-1]] for key, at in sorted(places.items())]
    assert runs.merge_runs(placed).tolist() == expected


@given(st.lists(keys, max_size=12), st.sampled_from([0, 900, 1 << 30]), st.integers(1, 2))
def test_spilling_changes_no_count(parts, spare, jobs):
    with (
        tempfile.TemporaryDirectory() as scratch,
        mock.patch.multiple(counter, FAN_IN=3, PIECE_ROWS=64),
    ):
        memory = running.BASE_MEMORY + jobs * running.JOB_MEMORY + spare
        total = counter.ExternalCounter(Runner(jobs, memory, Path(scratch)))
        list(total.count(as_run, parts))
        assert spare or not any(parts) or total.spilled
        pieces = list(total.pieces(np.ndarray.tolist, group=4))
        assert not list(Path(scratch).iterdir())
    expected = sorted(Counter(key for part in parts for key in part).items())
    assert [tuple(row) for piece in pieces for row in piece] == expected
    groups = [{key // 4 for key, _ in piece} for piece in pieces]
    assert sum(map(len, groups)) == len(set().union(*groups))
