"""Groups of arrays that stay in memory while they fit the budget, and go to disk after that."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

from spembed.arrays import Array
from spembed.compute.runner import Runner
from spembed.files.storage import Folder, discard, random_name

Arrays = tuple[Array, ...]


@dataclass(frozen=True)
class _Saved:
    folder: Path
    names: list[str]


def _save(folder: Path, arrays: Arrays) -> _Saved:
    saved = _Saved(folder, [random_name() for _ in arrays])
    for name, array in zip(saved.names, arrays, strict=True):
        Folder(folder).save(name, array)
    return saved


def _make_and_save(make: Callable[[Any], Arrays], folder: Path, item: Any) -> _Saved:
    return _save(folder, make(item))


class Shelf:
    """It takes at most a quarter of the spare memory. Leaving its `with` empties it."""

    def __init__(self, runner: Runner) -> None:
        self._runner, self._room = runner, runner.spare // 4
        self._groups: list[Arrays | _Saved] = []

    def add(self, arrays: Arrays) -> None:
        self._room -= sum(array.nbytes for array in arrays)
        scratch = self._runner.scratch
        self._groups.append(_save(scratch, arrays) if scratch and self._room < 0 else arrays)

    def fill(self, make: Callable[[Any], Arrays], items: Iterable[Any]) -> Iterator[None]:
        """Add `make(item)` for each item, on the cluster if there is one. Yields after each."""
        runner = self._runner
        if runner.cluster and runner.scratch:
            saved = runner.distribute(partial(_make_and_save, make, runner.scratch), items)
            return map(self._groups.append, saved)
        return map(self.add, runner.map(make, items))

    def __len__(self) -> int:
        return len(self._groups)

    def get(self, number: int) -> Arrays:
        """Saved arrays are mapped, and take memory only while they are held."""
        group = self._groups[number]
        if isinstance(group, _Saved):
            return tuple(map(Folder(group.folder).load, group.names))
        return group

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for group in self._groups:
            if isinstance(group, _Saved):
                for name in group.names:
                    discard(Folder(group.folder).file(name))
        self._groups.clear()
