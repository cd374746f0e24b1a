"""A word's senses: what a lexicographer reads, and what places new sentences."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from spembed.analysis.indexed_text import IndexedText
from spembed.arrays import Array
from spembed.counting.lemmas.dictionary import Dictionary
from spembed.errors import SpembedError, shown
from spembed.patterns.languages import load_language
from spembed.progress import log
from spembed.senses.describing import EXAMPLES, Grouping, Sense, describe
from spembed.senses.editing import Edits
from spembed.senses.splitters import Split
from spembed.senses.state import Sample, SenseState, read_state
from spembed.senses.uses import Use
from spembed.storage.gate import Output, disown
from spembed.storage.lock import briefly_locked
from spembed.storage.targets import check_parent, target_file
from spembed.text.tokens.segmenters import segmenter_for
from spembed.text.tokens.tokenizer import find_tokens

if TYPE_CHECKING:
    from spembed.senses.finding import Uses

_ASSIGN_AT_ONCE = 500


@dataclass(frozen=True)
class Assignment:
    """One use's `weights` for the senses, which sum to 1. `sense` is the index of the highest."""

    sentence: str
    target: str
    file: str
    line: int
    sense: int
    weights: list[float]


def assignment(use: Use, weights: Array) -> Assignment:
    rounded = np.round(weights, 6).tolist()
    return Assignment(use.sentence, use.target, use.file, use.line, int(weights.argmax()), rounded)


class SenseInventory:
    """A word's `senses`, made from the `assignments` of a sample of its `uses`."""

    def __init__(self, state: SenseState, stored: bytes | None = None) -> None:
        self._state, self._edits, self._stored = state, state.edits, stored
        self.word, self.language, self.uses = state.word, state.language, state.uses

    @property
    def senses(self) -> list[Sense]:
        """The senses, as they have been named, merged and split off."""
        return self._edits.senses()

    @property
    def assignments(self) -> list[Assignment]:
        """The senses of the sampled uses. Senses from a file have none."""
        uses = self._state.sampled
        return list(map(assignment, uses, self._edits.weights(uses, self._state.sampled_weights)))

    def number(self, sense: int | str) -> int:
        """Return a sense's place in `senses`.

        Parameters
        ----------
        sense
            Its name, or its number from 0.

        Returns
        -------
        int
            The number.

        Examples
        --------
        >>> senses.number("0")
        0
        """
        return self._edits.number(sense)

    def name(self, sense: int | str, name: str) -> None:
        """Give a sense a name, by which `sense=` can then ask for it.

        Parameters
        ----------
        sense
            Its name so far, or its number.
        name
            The new name.

        Examples
        --------
        >>> senses.name(0, "money")
        >>> senses.senses[0].label
        'money'
        """
        self._edits.name([sense], name)

    def merge(self, senses: Sequence[int | str], name: str | None = None) -> None:
        """Make one sense of several. Those after them move up.

        Parameters
        ----------
        senses
            Their names or numbers.
        name
            Its name. By default it is the first one's label.

        Examples
        --------
        >>> senses.merge([0, senses.number(len(senses.senses) - 1)], "money")
        """
        if len(senses) < 2:
            raise SpembedError(f"A merge takes two senses or more, and got {len(senses)}.")
        self._edits.name(senses, name or self.senses[self.number(senses[0])].label)

    def split(self, sense: int | str, words: Sequence[str], name: str | None = None) -> None:
        """Make a new sense of those uses of one whose sentence holds any of some words.

        Parameters
        ----------
        sense
            Its name or number.
        words
            Words or phrases, in any letter case. One that ends in `*` may go on.
        name
            The new sense's name. By default it is the first of the words.

        Examples
        --------
        >>> senses.split(0, ["river*"], "shore")
        >>> senses.senses[-1].name
        'shore'
        """
        listed = [words] if isinstance(words, str) else list(words)
        name = name or "".join(listed[:1]).strip("* ")
        self._edits.split(sense, listed, name, self._state.sampled, self._state.sampled_weights)

    def _first_use(self, sentence: str, line: int, is_form: Callable[[str], bool]) -> Use:
        language = load_language(self.language)
        tokenization = msgspec.structs.replace(
            language.tokenization, segmenter=segmenter_for([sentence])
        )
        raw = sentence.encode("utf-8", "replace")
        for start, end in zip(
            *find_tokens(np.frombuffer(raw, np.uint8), tokenization), strict=True
        ):
            token = tokenization.fold(raw[start:end].decode(), keep_case=True)
            if is_form(token):
                return Use(
                    raw[:start].decode(), raw[start:end].decode(), raw[end:].decode(), "", line
                )
        raise SpembedError(
            f"The sentence {shown(sentence)} has no form of {self.word!r}. Leave it out."
        )

    def assign(self, sentences: str | Iterable[str]) -> list[Assignment]:
        """Return the senses of the word's first use in each new sentence.

        Parameters
        ----------
        sentences
            One sentence or several. Each must hold a form of the word.

        Returns
        -------
        list of Assignment
            Each sentence's weights for the senses.

        Examples
        --------
        >>> round(sum(senses.assign("We sat on the river bank.")[0].weights))
        1
        """
        listed = [sentences] if isinstance(sentences, str) else sentences
        is_form = Dictionary.of(load_language(self.language)).form_test(self.word.strip('"'))
        uses = [self._first_use(text, n, is_form) for n, text in enumerate(listed, 1)]
        return list(assign_uses(self, uses))

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write a JSON file that `load_senses` opens. It quotes a few sentences of the text.

        Parameters
        ----------
        path
            The file to write.
        force
            Whether to replace a file that is neither spembed's own, untouched file of senses, nor
            the one that these were loaded from or last saved to.

        Examples
        --------
        >>> senses.save("bank.json")
        """
        is_own = (
            bool(self._stored) and os.path.isfile(path) and Path(path).read_bytes() == self._stored
        )
        with Output(Path(path), "senses", force or is_own).open() as out:
            out.write(content := self._state.as_bytes())
        self._stored = content
        if any(one.name for one in self.senses):  # No later output may replace a person's work.
            disown(Path(path))
        log.info("%s quotes up to %d sentences of your text for each sense.", path, EXAMPLES)


def state_of(senses: SenseInventory) -> SenseState:
    """Return what is behind a public `SenseInventory`."""
    return senses._state  # noqa: SLF001


def assign_uses(senses: SenseInventory, uses: Iterable[Use]) -> Iterator[Assignment]:
    state, remaining = state_of(senses), iter(uses)
    while batch := list(islice(remaining, _ASSIGN_AT_ONCE)):
        yield from map(assignment, batch, state.edits.weights(batch, state.splitter.assign(batch)))


def inventory_of(
    found: "Uses", chosen: Array, uses: list[Use], split: Split, by: Grouping | None = None
) -> SenseInventory:
    """Return the senses of the `chosen` ones among a word's uses, which are `uses`."""
    text, code = found.text, found.language.code
    edits = Edits(describe(split, uses, text.quoter.tokenization, code, by))
    positions, weights = found.hits.positions[chosen], np.round(split.weights, 6)
    sample = Sample(text.digest, positions.tolist(), weights.tolist())
    return SenseInventory(
        SenseState(found.hits.word, code, len(found), edits, split.splitter, sample, uses)
    )


def edit_file(
    path: Path,
    change: Callable[[SenseInventory], object],
    text: IndexedText | None,
    start: SenseInventory | None = None,
) -> SenseInventory:
    """Return a file's senses as they are now, after a change. A new file starts from `start`.

    With the `text` that they came from, a sense that is split off gets its share and examples.
    """
    check_parent(path)
    with briefly_locked(path.with_name(f".{path.name[:200]}.lock.sp.json")):
        state = state_of(start) if start and not path.exists() else read_state(path, None)
        state = replace(state, edits=deepcopy(state.edits))
        if text:
            state.fetch_sample(text)
        change(senses := SenseInventory(state))
        with target_file(path) as out:
            out.write(state.as_bytes())
    return senses


def load_senses(
    path: str | os.PathLike[str],
    *,
    cache: str | os.PathLike[str] | None = None,
    device: str | None = None,
) -> SenseInventory:
    """Return the senses that `SenseInventory.save` wrote.

    Parameters
    ----------
    path
        The file.
    cache
        A folder that keeps the language model's answers.
    device
        Where the language model runs.

    Returns
    -------
    SenseInventory
        The senses, which can place new sentences.

    Examples
    --------
    >>> senses.save("bank.json")
    >>> spembed.load_senses("bank.json").word
    'bank'
    """
    state = read_state(Path(path), None if cache is None else Path(cache), device)
    return SenseInventory(state, Path(path).read_bytes())
