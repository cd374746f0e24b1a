"""Arrays that go to disk when they do not fit the memory budget."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Self

from spembed.arrays import Array
from spembed.runner import Runner
from spembed.storage.folders import Folder, discard, random_name

Arrays = tuple[Array, ...]


@dataclass(frozen=True)
class Spilled:
    """An array in a scratch folder. It takes memory only while a loaded view of it is held."""

    folder: Path
    name: str

    @classmethod
    def save(cls, folder: Path, pieces: Iterable[Array]) -> Self:
        """Write one or more pieces end to end."""
        remaining, name = iter(pieces), random_name()
        first = next(remaining)
        Folder(folder).save_rows(name, chain([first], remaining), first.dtype, first.shape[1:])
        return cls(folder, name)

    def load(self) -> Array:
        return Folder(self.folder).load(self.name)

    def delete(self) -> None:
        discard(Folder(self.folder).file(self.name))


def _spill(folder: Path, arrays: Arrays) -> list[Spilled]:
    return [Spilled.save(folder, [array]) for array in arrays]


def _make_and_spill(make: Callable[[Any], Arrays], folder: Path, item: Any) -> list[Spilled]:
    return _spill(folder, make(item))


class SpillStore:
    """Groups of arrays, in at most a quarter of the spare memory. Leaving its `with` empties it."""

    def __init__(self, runner: Runner) -> None:
        self._runner, self._room = runner, runner.spare // 4
        self._groups: list[Arrays | list[Spilled]] = []

    def add(self, arrays: Arrays) -> int:
        """Return the number under which a group is now kept."""
        self._room -= sum(array.nbytes for array in arrays)
        scratch = self._runner.scratch
        self._groups.append(_spill(scratch, arrays) if scratch and self._room < 0 else arrays)
        return len(self._groups) - 1

    def fill(self, make: Callable[[Any], Arrays], items: Iterable[Any]) -> Iterator[object]:
        """Add `make(item)` for each item, on the cluster if there is one. Yields after each."""
        runner = self._runner
        if runner.cluster and runner.scratch:
            saved = runner.distribute(partial(_make_and_spill, make, runner.scratch), items)
            return map(self._groups.append, saved)
        return map(self.add, runner.map(make, items))

    def __len__(self) -> int:
        return len(self._groups)

    def get(self, number: int) -> Arrays:
        group = self._groups[number]
        return tuple(one.load() for one in group) if isinstance(group, list) else group

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for spilled in chain.from_iterable(g for g in self._groups if isinstance(g, list)):
            spilled.delete()
        self._groups.clear()
