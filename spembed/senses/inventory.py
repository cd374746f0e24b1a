"""A word's senses: what a lexicographer reads, and what places new sentences."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from spembed.arrays import Array
from spembed.counting.lemmas.dictionary import Dictionary
from spembed.errors import SpembedError, shown
from spembed.patterns.languages import load_language
from spembed.progress import log
from spembed.senses.describing import EXAMPLES, Grouping, Sense, describe
from spembed.senses.methods import MIXTURE, STATES
from spembed.senses.mixture import MixtureSplitter
from spembed.senses.splitters import Split, Splitter, SubstituteSplitter
from spembed.senses.states import StateSplitter
from spembed.senses.uses import Use
from spembed.storage import folders
from spembed.storage.gate import Output
from spembed.text.tokens.normaliser import Tokenization
from spembed.text.tokens.segmenters import segmenter_for
from spembed.text.tokens.tokenizer import find_tokens

FORMAT = 2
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

    def __init__(self, word: str, language: str, senses: list[Sense], splitter: Splitter) -> None:
        self.word, self.language, self.senses, self._splitter = word, language, senses, splitter
        self.uses = 0
        self.assignments: list[Assignment] = []

    def _assign_uses(self, uses: Iterable[Use]) -> Iterator[Assignment]:
        remaining = iter(uses)
        while batch := list(islice(remaining, _ASSIGN_AT_ONCE)):
            yield from map(assignment, batch, self._splitter.assign(batch))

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
        is_form = Dictionary.of(load_language(self.language)).form_test(self.word)
        uses = [self._first_use(text, n, is_form) for n, text in enumerate(listed, 1)]
        return list(self._assign_uses(uses))

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write a JSON file that `load_senses` opens. It quotes a few sentences of the text.

        Parameters
        ----------
        path
            The file to write.
        force
            Whether to replace a file that is not spembed's own, untouched file of senses.

        Examples
        --------
        >>> senses.save("bank.json")
        """
        record = {"word": self.word, "language": self.language, "uses": self.uses}
        record |= {"senses": [asdict(sense) for sense in self.senses]} | self._splitter.record
        Output(Path(path), "senses", force).write_text([json.dumps(record), "\n"])
        log.info("%s quotes up to %d sentences of your text for each sense.", path, EXAMPLES)


def assign_uses(inventory: SenseInventory, uses: Iterable[Use]) -> Iterator[Assignment]:
    return inventory._assign_uses(uses)  # noqa: SLF001


def inventory_of(
    word: str,
    language: str,
    uses: Sequence[Use],
    split: Split,
    tokenization: Tokenization,
    grouping: Grouping | None = None,
) -> SenseInventory:
    senses = describe(split, uses, tokenization, language, grouping)
    inventory = SenseInventory(word, language, senses, split.splitter)
    inventory.uses, inventory.assignments = len(uses), list(map(assignment, uses, split.weights))
    return inventory


def _from_record(record: dict[str, Any], cache: Path | None, device: str | None) -> SenseInventory:
    splitter: Splitter
    if record["recipe"] == MIXTURE:
        splitter = MixtureSplitter.from_record(record)
    else:
        kind = StateSplitter if record["recipe"] == STATES else SubstituteSplitter
        splitter = kind.from_record(record, cache, device)
    senses = [Sense(**sense) for sense in record["senses"]]
    inventory = SenseInventory(record["word"], record["language"], senses, splitter)
    inventory.uses = record["uses"]
    return inventory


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
    file = Path(path)
    if not file.is_file():
        raise SpembedError(
            f"There is no file {file}. Write one with `spembed senses induce WORD --save FILE`."
        )
    record = folders.read_json(file)
    folders.check_format(file, record, FORMAT)
    try:
        return _from_record(record, None if cache is None else Path(cache), device)
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise folders.DamagedError(file, f"it holds no senses: {error}") from error
