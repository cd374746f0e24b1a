"""The options of reading a text and of building a model."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from spembed.declaring import PAPERS, READING, RUNNING, TUNING, Options, check_number, option

PathLike: TypeAlias = str | os.PathLike[str]
# A path, several Path objects, or any iterable of sentences (strings, or lists of words).
Corpus: TypeAlias = PathLike | Iterable[Any]

MAX_NEIGHBOURS = 2000
MAX_DIMENSIONS = 4096
MAX_PRIOR_DIMENSIONS = 8192
MAX_WEIGHT = 1000
MAX_ROWS = 1 << 25
# The options of a build that `tune` takes too.
TUNING_OPTIONS = "recipe", "patterns", "min_count", "lemmas"

_running, _reading = partial(option, section=RUNNING), partial(option, section=READING)
_tuning, _papers = partial(option, section=TUNING), partial(option, section=PAPERS)


@dataclass(frozen=True)
class RuntimeOptions(Options):
    """Where work is kept and where it runs. Only `device` changes a result, by rounding."""

    workdir: PathLike | None = _running(
        "The workspace: the folder that holds your text and its models.",
        Path, usual="$SPEMBED_WORKDIR, or ./spembed-work", metavar="DIR",
        typed_as=("--workdir", "-w"),
    )  # fmt: skip
    jobs: int | None = _running(
        "How many threads to use.", int, usual="one for each core", typed_as=("--jobs", "-j")
    )
    memory: str | int | None = _running("The most memory to use, such as 2G.", metavar="SIZE")
    scheduler: str | None = _running(
        "The address of a Dask scheduler, whose workers then tokenise and count.", metavar="ADDRESS"
    )
    device: str | None = _running(
        "Where pretrained models run: cpu, mps, cuda or cuda:N.",
        usual="$SPEMBED_DEVICE, or the fastest",
    )

    @property
    def path(self) -> Path:
        return Path(self.workdir or os.environ.get("SPEMBED_WORKDIR") or "spembed-work")


@dataclass(frozen=True)
class ReadOptions(Options):
    """How text is read. None keeps what the workspace's corpus was read with."""

    encoding: str | None = _reading("The encoding of the files that are read.", usual="detected")
    field: str | None = _reading(
        "The column that holds the text, in JSONL, CSV, TSV or Parquet.", usual="text"
    )
    unwrap: bool | None = _reading(
        "Join the lines of each paragraph.", bool, usual="where the text is hard-wrapped"
    )
    language: str | None = _reading(
        "The text's language, as a code such as en, or an English name.", usual="guessed"
    )
    keep_case: bool | None = _reading("Tell Apple from apple.", bool, usual="off")
    threshold: float | None = _papers(
        "The least share of a pattern's word pairs that must occur in both orders.",
        float, usual="0.15", bounds=(0, 1),
    )  # fmt: skip
    tokenized: bool | None = _reading(
        "Take as words whatever white space separates.", bool, usual="off"
    )
    metadata: PathLike | None = _reading(
        "A table of the documents' fields, by file name or record id.", Path, metavar="FILE"
    )
    # The names of the options above that the workspace supplied, and not the user.
    remembered: tuple[str, ...] = ()


@dataclass(frozen=True)
class BuildOptions(Options):
    """A recipe's name, the changes to it, and where the model goes. None keeps the recipe's own."""

    recipe: str = option(
        "The way of building: hybrid finds similar words and related finds associated ones. sp "
        "uses patterns alone, and schwartz2015 and window are the paper's model and baseline.",
        default="hybrid",
    )
    pretrained: bool = option(
        "Add the recommended pretrained models for the language, which gives the best result. "
        "They are downloaded once.",
        bool, False,
    )  # fmt: skip
    name: PathLike | None = option(
        "The model's name, or the path of a folder. A model that an earlier build put there is "
        "replaced.",
        usual="from the recipe and β",
    )
    terms: PathLike | Iterable[str] | None = option(
        "Give vectors to terms of several words: those of a list, or with auto the text's own.",
        metavar="FILE|auto",
    )
    beta: float | None = option(
        "β, how far opposites are pushed apart. A negative value pulls them together.",
        float, usual="10", bounds=(-MAX_WEIGHT, MAX_WEIGHT), setting="antonyms.beta",
    )  # fmt: skip
    dim: int | None = option(
        "Project the vectors to this many dimensions, if that is fewer.",
        int, usual="512 for hybrid", bounds=(1, MAX_DIMENSIONS), setting="projection.dim",
    )  # fmt: skip
    align_to: PathLike | None = option(
        "The model whose vectors the new ones should match, by name or folder.",
        usual="the one that is replaced, or else the latest of its kind", metavar="MODEL",
    )  # fmt: skip
    force: bool = option("Replace a model that no build put there.", bool, False)
    min_count: int | None = _tuning(
        "How often a word must occur to get a vector.",
        int, usual="2 for a tiny text, 5 at 10 million words, 20 at 100 million",
        bounds=(1, math.inf), setting="words.min_count",
    )  # fmt: skip
    max_words: int | None = _tuning(
        "The most words to keep, beside any terms.",
        int, usual="50,000, and all for sp and schwartz2015", bounds=(1, MAX_ROWS),
        setting="words.max_words",
    )  # fmt: skip
    lemmas: bool | None = _tuning(
        "Count a word's inflected forms under one headword.",
        bool, usual="on, except for schwartz2015 and window", setting="words.lemmas",
    )  # fmt: skip
    lemma_table: PathLike | Mapping[str, str] | None = _tuning(
        "A table of forms and their headwords, which overrules spembed's.", Path, metavar="FILE"
    )
    keep_identifiers: bool = _tuning(
        "Give vectors to e-mail addresses, URLs and long codes too.",
        bool, False, setting="words.keep_identifiers",
    )  # fmt: skip
    topic_weight: float | None = _tuning(
        "How much shared topics count. More gives related words rather than similar ones.",
        float, usual="1.5, and 4 for related", bounds=(0, MAX_WEIGHT), setting="topic.weight",
    )  # fmt: skip
    prior: PathLike | Sequence[PathLike] | None = _tuning(
        "A model that lends its knowledge of words: a vector file, a spembed model's folder, or "
        "an encoder's hub name or folder. There may be several.",
        metavar="SOURCE", multiple=True,
    )  # fmt: skip
    prior_weight: float | None = _tuning(
        "How much the priors count beside the text.",
        float, usual="14 at 2 million words, down to 5 at 100 million", bounds=(0, MAX_WEIGHT),
        setting="prior.weight",
    )  # fmt: skip
    judge: PathLike | None = _tuning(
        "An entailment model that reads pairs of words, by hub name or folder.", metavar="MODEL"
    )
    weights: Mapping[str, float] | None = _tuning(
        "How much to add of a relation's evidence, such as is-a. A negative weight subtracts it.",
        dict, metavar="RELATION=W", multiple=True, setting="related.weights",
        typed_as=("--weight",),
    )  # fmt: skip
    patterns: PathLike | Sequence[str] | None = _papers(
        "A pattern file to use in place of discovery, or schwartz2015 for the paper's 11.",
        usual="those discovered", metavar="FILE|NAME",
    )  # fmt: skip
    neighbours: int | None = _papers(
        "How many nearest words are mixed into each word's vector: the paper's n.",
        int, usual="10 for hybrid, 30 for sp, 250 for schwartz2015", bounds=(0, MAX_NEIGHBOURS),
        setting="smoother.neighbours", typed_as=("--neighbours", "--neighbors"),
    )  # fmt: skip
    alpha: float | None = _papers(
        "How strongly those words are mixed in: the paper's α.",
        float, usual="by recipe", bounds=(0, MAX_WEIGHT), setting="smoother.alpha",
    )  # fmt: skip
    phrases: bool = _papers(
        "Merge common pairs and triples of words, as word2phrase does.",
        bool, False, setting="words.phrases",
    )  # fmt: skip

    @property
    def priors(self) -> list[PathLike]:
        return [self.prior] if isinstance(self.prior, str | os.PathLike) else list(self.prior or ())

    def __post_init__(self) -> None:
        super().__post_init__()
        weights = {
            relation.lower(): check_number("weight", weight, -MAX_WEIGHT, MAX_WEIGHT)
            for relation, weight in (self.weights or {}).items()
        }
        object.__setattr__(self, "weights", weights or None)
