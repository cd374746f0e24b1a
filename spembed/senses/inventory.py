"""A word's senses: what a lexicographer reads, and what places new sentences."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from spembed.arrays import Array
from spembed.counting.lemmas.dictionary import lemmatizer
from spembed.errors import SpembedError, shown
from spembed.patterns.languages import load_language
from spembed.progress import log
from spembed.senses.clustering import Clustering, cluster, telling_substitutes
from spembed.senses.language_model import Query
from spembed.senses.methods import SenseRecipe
from spembed.senses.substitutes import SubstituteSource
from spembed.senses.uses import Use
from spembed.storage import folders, ledger
from spembed.storage.gate import Output
from spembed.text.tokens.tokenizer import find_tokens

FORMAT = 1
LABELS, EXAMPLES = 8, 3
_ASSIGN_AT_ONCE = 500


@dataclass(frozen=True)
class Sense:
    substitutes: list[str]
    share: float
    examples: list[str]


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

    def __init__(
        self,
        word: str,
        language: str,
        senses: list[Sense],
        clustering: Clustering,
        recipe: SenseRecipe,
        source: SubstituteSource,
        seed: int,
    ) -> None:
        self.word, self.language, self.senses = word, language, senses
        self.uses = 0
        self.assignments: list[Assignment] = []
        self._clustering, self._recipe, self._source, self._seed = clustering, recipe, source, seed

    def _assign_uses(self, uses: Iterable[Use]) -> Iterator[Assignment]:
        remaining = iter(uses)
        while batch := list(islice(remaining, _ASSIGN_AT_ONCE)):
            views = self._source.substitutes(self.word, batch, self._recipe, self.language)
            yield from map(
                assignment, batch, self._clustering.assign(views, self._recipe, self._seed)
            )

    def _first_use(self, sentence: str, line: int, lemmatize: Callable[[str], str]) -> Use:
        tokenization = load_language(self.language).tokenization
        raw = sentence.encode("utf-8", "replace")
        for start, end in zip(
            *find_tokens(np.frombuffer(raw, np.uint8), tokenization), strict=True
        ):
            token = tokenization.fold(raw[start:end].decode(), keep_case=True)
            if self.word in (token.lower(), lemmatize(token).lower()):
                return Use(
                    raw[:start].decode(), raw[start:end].decode(), raw[end:].decode(), "", line
                )
        raise SpembedError(
            f"The sentence {shown(sentence)} has no form of {self.word!r}. Leave it out."
        )

    def assign(self, sentences: str | Iterable[str]) -> list[Assignment]:
        """Place the word's first use in each new sentence among the senses."""
        listed = [sentences] if isinstance(sentences, str) else sentences
        lemmatize = lemmatizer(self.language) or str
        uses = [self._first_use(text, n, lemmatize) for n, text in enumerate(listed, 1)]
        return list(self._assign_uses(uses))

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write a JSON file that `load_senses` opens."""
        found = self._clustering
        record = {
            "format": FORMAT,
            "word": self.word,
            "language": self.language,
            "uses": self.uses,
            "senses": [asdict(sense) for sense in self.senses],
            "model": self._source.name,
            "precision": self._source.precision,
            "seed": self._seed,
            "recipe": asdict(self._recipe),
            "words": found.words,
            "idf": np.round(found.idf, 5).tolist(),
            "means": np.round(found.means.astype(float), 6).tolist(),
        }
        Output(Path(path), "senses", force).write_text([json.dumps(record), "\n"])
        log.info("%s quotes up to %d sentences of your text for each sense.", path, EXAMPLES)


def assign_uses(inventory: SenseInventory, uses: Iterable[Use]) -> Iterator[Assignment]:
    return inventory._assign_uses(uses)  # noqa: SLF001


def induce(
    word: str,
    language: str,
    uses: Sequence[Use],
    recipe: SenseRecipe,
    source: SubstituteSource,
    seed: int,
) -> SenseInventory:
    views = source.substitutes(word, uses, recipe, language)
    clustering, weights, typical = cluster(views, recipe, seed)
    senses = []
    for sense, labels in enumerate(telling_substitutes(views, clustering.words, weights, LABELS)):
        ranked = np.argsort(-typical[:, sense] * weights[:, sense], kind="stable")
        sentences = dict.fromkeys(uses[i].sentence for i in ranked if weights[i, sense] > 0)
        senses.append(Sense(labels, float(weights[:, sense].mean()), list(sentences)[:EXAMPLES]))
    inventory = SenseInventory(word, language, senses, clustering, recipe, source, seed)
    inventory.uses, inventory.assignments = len(uses), list(map(assignment, uses, weights))
    return inventory


def _from_record(record: dict[str, Any], cache: Path | None) -> SenseInventory:
    views = tuple(tuple(Query(**query) for query in view) for view in record["recipe"]["views"])
    recipe = SenseRecipe(**{**record["recipe"], "views": views})
    senses = [Sense(**sense) for sense in record["senses"]]
    words, blocks = record["words"], 1 if recipe.representatives else len(views)
    idf = np.array(record["idf"], float).reshape(blocks, len(words))
    means = np.array(record["means"], np.float32).reshape(len(senses), blocks * len(words))
    source = SubstituteSource(record["model"], record["precision"], cache)
    found = Clustering(words, idf, means)
    inventory = SenseInventory(
        record["word"], record["language"], senses, found, recipe, source, int(record["seed"])
    )
    inventory.uses = record["uses"]
    return inventory


def load_senses(
    path: str | os.PathLike[str], *, cache: str | os.PathLike[str] | None = None
) -> SenseInventory:
    """Open saved senses. `cache` is a folder in which to keep the model's answers."""
    file = Path(path)
    if not file.is_file():
        raise SpembedError(
            f"There is no file {file}. Write one with `spembed senses induce WORD --save FILE`."
        )
    ledger.note_read(file, "file of senses")
    record = folders.read_json(file)
    folders.check_format(file, record, FORMAT)
    try:
        return _from_record(record, None if cache is None else Path(cache))
    except (KeyError, TypeError, ValueError) as error:
        raise folders.DamagedError(file, f"it holds no senses: {error}") from error
