"""A lexicographer's changes to induced senses: names, merges, and senses that are split off.

The clusters stay as they were induced, and each sense that is split off is one more *part*. Parts
with the same name are one sense.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from spembed.arrays import Array
from spembed.errors import SpembedError, shown
from spembed.senses.describing import EXAMPLES, Sense
from spembed.senses.splitters import LABELS
from spembed.senses.uses import Use
from spembed.storage.tables import CONTROL
from spembed.text.formats.layout import UNSPACED

MAX_NAME_CHARACTERS, MAX_WORDS = 200, 50


@dataclass(frozen=True)
class SplitOff:
    """The uses of some `parts` whose sentence holds one of the `words`."""

    name: str
    parts: list[int]
    words: list[str]
    share: float = 0.0
    examples: list[str] = field(default_factory=list)
    sources: list[dict[str, Any]] = field(default_factory=list)

    def holds(self, sentences: Iterable[str]) -> Array:
        """Return which sentences hold a word or phrase. `batter*` is any word that starts so."""
        ways = (
            r"\s+".join(map(re.escape, word.rstrip("*").split())) + r"\w*" * word.endswith("*")
            for word in self.words
        )
        letter = rf"[^\W{UNSPACED}]"
        search = re.compile(rf"(?<!{letter})(?:{'|'.join(ways)})(?!{letter})", re.IGNORECASE).search
        return np.array([bool(self.words and search(sentence)) for sentence in sentences], bool)


def _in_turn(lists: Iterable[Sequence[Any]], most: int) -> list[Any]:
    return [one for one in chain(*zip_longest(*lists)) if one is not None][:most]


def _merged(parts: list[Sense]) -> Sense:
    if len(parts) == 1:
        return parts[0]
    substitutes, collocates = (
        list(dict.fromkeys(_in_turn((getattr(part, name) for part in parts), LABELS)))
        for name in ("substitutes", "collocates")
    )
    examples = _in_turn((part.examples for part in parts), EXAMPLES)
    sources = _in_turn((part.sources for part in parts), EXAMPLES)
    share = sum(part.share for part in parts)
    return Sense(substitutes, share, examples, sources, collocates, name=parts[0].name)


@dataclass
class Edits:
    """The `clusters`, with the names that they were given, and what was `split_off` from them."""

    clusters: list[Sense]
    split_off: list[SplitOff] = field(default_factory=list)

    def check(self) -> None:
        for number, split in enumerate(self.split_off, len(self.clusters)):
            if not all(0 <= part < number for part in split.parts):
                raise ValueError(f"{shown(split.name)} is split off from a part that is not there")

    def _parts(self) -> list[Sense]:
        parts = list(self.clusters)
        for split in self.split_off:
            whole = sum(parts[at].share for at in split.parts)
            for at in split.parts:
                part, stay = parts[at], np.flatnonzero(~split.holds(parts[at].examples)).tolist()
                parts[at] = replace(
                    part,
                    share=part.share * max(1 - split.share / max(whole, 1e-9), 0),
                    examples=[part.examples[n] for n in stay],
                    sources=[part.sources[n] for n in stay if n < len(part.sources)],
                    groups=[],
                )
            words = [word.rstrip("*") for word in split.words]
            parts.append(Sense(words, split.share, split.examples, split.sources, name=split.name))
        return parts

    def _groups(self) -> list[list[int]]:
        """Return the parts of each sense."""
        groups: dict[object, list[int]] = {}
        for at, part in enumerate([*self.clusters, *self.split_off]):
            groups.setdefault(part.name.strip().casefold() or at, []).append(at)  # type: ignore[attr-defined]
        return list(groups.values())

    def senses(self) -> list[Sense]:
        parts = self._parts()
        return [_merged([parts[at] for at in group]) for group in self._groups()]

    def _part_weights(self, uses: Sequence[Use], weights: Array) -> Array:
        weights = np.pad(weights, [(0, 0), (0, len(self.split_off))])
        for number, split in enumerate(self.split_off, len(self.clusters)):
            moved = np.ix_(split.holds(use.sentence for use in uses), np.array(split.parts, int))
            weights[moved[0][:, 0], number], weights[moved] = weights[moved].sum(axis=1), 0
        return weights

    def weights(self, uses: Sequence[Use], by_cluster: Array) -> Array:
        """Return some uses' weights for the senses, given those for the clusters."""
        parts = self._part_weights(uses, by_cluster)
        return np.column_stack([parts[:, group].sum(axis=1) for group in self._groups()])

    def number(self, sense: int | str) -> int:
        """Return the number of a sense that is given by its name or its number."""
        names, typed = [one.name.strip().casefold() for one in self.senses()], str(sense).strip()
        if typed and typed.casefold() in names:
            return names.index(typed.casefold())
        if typed in map(str, range(len(names))):
            return int(typed)
        listed = "; ".join(f"{at} ({one.label})" for at, one in enumerate(self.senses()))
        raise SpembedError(f"There is no sense {shown(sense)}. Give a name or a number: {listed}.")

    def _checked(self, name: str, own: Iterable[int]) -> str:
        name = " ".join(name.split())
        if not 0 < len(name) <= MAX_NAME_CHARACTERS or name.isdigit() or CONTROL.search(name):
            raise SpembedError(
                f"{shown(name)} cannot name a sense. Give up to {MAX_NAME_CHARACTERS} characters "
                "that are not just a number."
            )
        others = (one for at, one in enumerate(self.senses()) if at not in own)
        if any(one.name.strip().casefold() == name.casefold() for one in others):
            raise SpembedError(
                f"Another sense is named {shown(name)}. Merge the two, or choose another name."
            )
        return name

    def name(self, senses: Sequence[int | str], name: str) -> None:
        """Give one name to some senses, which makes them one."""
        numbers, groups = list(map(self.number, senses)), self._groups()
        name, size = self._checked(name, numbers), len(self.clusters)
        for at in (at for number in numbers for at in groups[number]):
            if at < size:
                self.clusters[at] = replace(self.clusters[at], name=name)
            else:
                self.split_off[at - size] = replace(self.split_off[at - size], name=name)

    def split(
        self, sense: int | str, words: Sequence[str], name: str, uses: Sequence[Use], weights: Array
    ) -> None:
        """Split a sense off. `uses` is a sample to describe it by, with its clusters' `weights`."""
        words = [" ".join(word.split()) for word in words if word.strip("* ")]
        if not 0 < len(words) <= MAX_WORDS:
            raise SpembedError(f"A sense is split off by 1 to {MAX_WORDS} words. Give some.")
        split = SplitOff(self._checked(name, ()), self._groups()[self.number(sense)], words)
        taken = self._part_weights(uses, weights)[:, split.parts].sum(axis=1)
        taken *= split.holds(use.sentence for use in uses)
        shortest = sorted(
            (uses[at] for at in np.flatnonzero(taken > 0.5).tolist()),
            key=lambda use: len(use.sentence),
        )
        quoted = list({use.sentence: use for use in shortest}.values())[:EXAMPLES]
        examples, sources = (
            [u.sentence for u in quoted],
            [{"file": u.file, "line": u.line} for u in quoted],
        )
        share = float(taken.sum() / max(len(taken), 1))
        self.split_off.append(replace(split, share=share, examples=examples, sources=sources))
