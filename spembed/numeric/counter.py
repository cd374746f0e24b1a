"""Exact counts of more keys than fit in memory: runs are spilled, then merged range by range."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

import numpy as np

from spembed.arrays import Array, slices
from spembed.numeric.runs import KEY, merge_runs
from spembed.numeric.spill import Spilled
from spembed.runner import Runner

Item = TypeVar("Item")
Result = TypeVar("Result")

FAN_IN = 16
PIECE_ROWS = 1 << 19


@dataclass(frozen=True)
class _SpilledRun:
    """`marks` are keys at which the run can be cut into parts."""

    rows: Spilled
    marks: Array


def _marks(run: Array | _SpilledRun) -> Array:
    return run.marks if isinstance(run, _SpilledRun) else run[:: PIECE_ROWS // 64, KEY].copy()


def _spill(folder: Path, pieces: Iterable[Array]) -> _SpilledRun:
    marks = []

    def marked(piece: Array) -> Array:
        marks.append(_marks(piece))
        return piece

    return _SpilledRun(Spilled.save(folder, map(marked, pieces)), np.concatenate(marks))


def _between(run: Array | _SpilledRun, low: int, high: int) -> Array:
    rows = run.rows.load() if isinstance(run, _SpilledRun) else run
    start, stop = np.searchsorted(rows[:, KEY], [low, high])
    # A copy lets the file be unmapped at once.
    return rows[start:stop].copy() if isinstance(run, _SpilledRun) else rows[start:stop]


def _merged(
    runs: Sequence[Array | _SpilledRun],
    runner: Runner,
    consume: Callable[[Array], Result],
    group: int = 1,
) -> Iterator[Result]:
    cuts = np.sort(np.concatenate([_marks(run) for run in runs]))[64::64] // group * group
    bounds = np.unique([0, *cuts, np.iinfo(np.int64).max]).tolist()
    return runner.map(
        lambda span: consume(merge_runs(_between(run, *span) for run in runs)), pairwise(bounds)
    )


def _merge_spilled(folder: Path, runs: list[_SpilledRun]) -> _SpilledRun:
    return _spill(folder, _merged(runs, Runner(), np.asarray))


def _count_to_disk(count: Callable[[Item], Array], folder: Path, item: Item) -> _SpilledRun:
    return _spill(folder, [count(item)])


class ExternalCounter:
    """The sum of many runs. Keys lie between 0 and 2**63 - 2."""

    def __init__(self, runner: Runner, width: int = 2) -> None:
        self.runner, self.width = runner, width
        self.held: list[Array] = []
        self.spilled: list[_SpilledRun] = []

    def add(self, run: Array) -> None:
        self.held.append(run)
        too_much = sum(run.nbytes for run in self.held) > self.runner.spare // 3
        if too_much and self.runner.scratch:
            pieces = _merged(self.held, self.runner, np.asarray)
            self.spilled.append(_spill(self.runner.scratch, pieces))
            self.held = []

    def count(self, count: Callable[[Item], Array], items: Iterable[Item]) -> Iterator[None]:
        """Add `count(item)` for each item, on the cluster if there is one. Yields after each."""
        if self.runner.cluster and self.runner.scratch:
            to_disk = partial(_count_to_disk, count, self.runner.scratch)
            for spilled in self.runner.distribute(to_disk, items):
                self.spilled.append(spilled)
                yield
        else:
            for run in self.runner.map(count, items):
                self.add(run)
                yield

    def pieces(self, consume: Callable[[Array], Result], group: int = 1) -> Iterator[Result]:
        """Hand the total to `consume` in order. Keys with one `key // group` stay together."""
        while len(self.spilled) > (1 if self.runner.cluster else FAN_IN):
            level = self.spilled
            merge = partial(_merge_spilled, level[0].rows.folder)
            branches = [level[part] for part in slices(len(level), FAN_IN)]
            self.spilled = list(self.runner.distribute(merge, branches))
            _delete(level)
        runs: list[Array | _SpilledRun] = [*self.held, *self.spilled]
        runs = runs or [np.empty((0, self.width), np.int64)]
        yield from _merged(runs, self.runner, consume, group)
        _delete(self.spilled)
        self.held, self.spilled = [], []


def _delete(runs: list[_SpilledRun]) -> None:
    for run in runs:
        run.rows.delete()
