"""Exact counts of more keys than fit in memory: runs are spilled, then merged range by range."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

import numpy as np

from spembed.arrays import Array, slices
from spembed.compute.runner import Runner
from spembed.compute.runs import KEY, merge_runs
from spembed.files.storage import Folder, discard, random_name

Item = TypeVar("Item")
Result = TypeVar("Result")

FAN_IN = 16
PIECE_ROWS = 1 << 19


@dataclass(frozen=True)
class _Spilled:
    """A run on disk, with the keys at which it can be cut into parts."""

    folder: Path
    name: str
    marks: Array

    def rows(self) -> Array:
        return Folder(self.folder).load(self.name)


def _marks(run: Array | _Spilled) -> Array:
    return run.marks if isinstance(run, _Spilled) else run[:: PIECE_ROWS // 64, KEY].copy()


def _spill(folder: Path, pieces: Iterable[Array], width: int) -> _Spilled:
    marks = [np.empty(0, np.int64)]

    def marked() -> Iterator[Array]:
        for piece in pieces:
            marks.append(_marks(piece))
            yield piece

    name = random_name()
    Folder(folder).save_rows(name, marked(), np.int64, (width,))
    return _Spilled(folder, name, np.concatenate(marks))


def _between(run: Array | _Spilled, low: int, high: int) -> Array:
    rows = run.rows() if isinstance(run, _Spilled) else run
    start, stop = np.searchsorted(rows[:, KEY], [low, high])
    # A copy lets the file be closed and unmapped at once.
    return rows[start:stop].copy() if isinstance(run, _Spilled) else rows[start:stop]


def _merged(
    runs: Sequence[Array | _Spilled],
    runner: Runner,
    consume: Callable[[Array], Result],
    group: int = 1,
) -> Iterator[Result]:
    cuts = np.sort(np.concatenate([_marks(run) for run in runs]))[64::64] // group * group
    bounds = np.unique([0, *cuts, np.iinfo(np.int64).max]).tolist()
    return runner.map(
        lambda span: consume(merge_runs(_between(run, *span) for run in runs)), pairwise(bounds)
    )


def _merge_spilled(folder: Path, width: int, runs: list[_Spilled]) -> _Spilled:
    return _spill(folder, _merged(runs, Runner(), np.asarray), width)


def _count_to_disk(count: Callable[[Item], Array], folder: Path, item: Item) -> _Spilled:
    run = count(item)
    return _spill(folder, [run], run.shape[1])


class Tally:
    """The sum of many runs. Keys lie between 0 and 2**63 - 2."""

    def __init__(self, runner: Runner, width: int = 2) -> None:
        self.runner, self.width = runner, width
        self.held: list[Array] = []
        self.spilled: list[_Spilled] = []

    def add(self, run: Array) -> None:
        self.held.append(run)
        too_much = sum(run.nbytes for run in self.held) > self.runner.spare // 3
        if too_much and self.runner.scratch:
            pieces = _merged(self.held, self.runner, np.asarray)
            self.spilled.append(_spill(self.runner.scratch, pieces, self.width))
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
            merge = partial(_merge_spilled, level[0].folder, self.width)
            branches = [level[part] for part in slices(len(level), FAN_IN)]
            self.spilled = list(self.runner.distribute(merge, branches))
            _delete(level)
        runs: list[Array | _Spilled] = [*self.held, *self.spilled]
        runs = runs or [np.empty((0, self.width), np.int64)]
        yield from _merged(runs, self.runner, consume, group)
        _delete(self.spilled)
        self.held, self.spilled = [], []


def _delete(runs: list[_Spilled]) -> None:
    for run in runs:
        discard(Folder(run.folder).file(run.name))
