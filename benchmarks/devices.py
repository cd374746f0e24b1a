"""The senses and the encoder on each device and at each precision that this machine has."""

import time
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from common import encoded, encoder_of, parser, print_table, stopwatch
from scipy.stats import spearmanr
from senses import Task

from spembed.evaluation.datasets import load_dataset
from spembed.model import hub
from spembed.numeric import devices
from spembed.numeric.int8 import has_int8
from spembed.patterns.languages import load_language
from spembed.senses import language_model, semeval
from spembed.senses.methods import RECIPES, in_language
from spembed.senses.substitutes import SubstituteSource

TIMED_USES = 200


def settings(*, with_int8: bool) -> Iterator[tuple[str, str]]:
    """Each device and precision in turn, which a model then takes for the fastest."""
    found = [("cpu", "float32")] + [("cpu", "bfloat16")] * devices.has_fast_bfloat16(torch)
    found += [("cpu", "int8")] * (has_int8(torch) and with_int8)
    for setting in found + [("cuda", "float32"), ("cuda", "bfloat16")] * torch.cuda.is_available():
        with patch.object(hub, "fastest_device", return_value=setting):
            yield setting


def senses(folder: Path, model: str, lemmas: int) -> Iterator[tuple]:
    task, first = Task(folder, model, None), None
    recipe, words = in_language(RECIPES["default"], load_language("en"), None), task.tuned[:lemmas]
    uses = [use for item in task.items.values() for use in item.values()][:TIMED_USES]
    for setting in settings(with_int8=False):
        source = task.sources["auto"] = SubstituteSource(model, "auto", None)
        source.substitutes(semeval.lemma_of(words[0]), uses[:20], recipe, "en")
        started = time.perf_counter()
        source.substitutes(semeval.lemma_of(words[0]), uses, recipe, "en")
        seconds = time.perf_counter() - started
        first = first or seconds
        score = task.mean(task.keys("default", "auto", 1, words=words), words)
        yield *setting, f"{seconds:.1f}", f"{first / seconds:.1f}", score


def encodings(name: str, words: list[str]) -> Iterator[tuple]:
    ratings, first = load_dataset("simlex999"), None
    for setting in settings(with_int8=True):
        model = encoder_of(name)
        left, right = (encoded(model, side) for side in zip(*ratings.pairs, strict=True))
        seconds = stopwatch(lambda model=model: encoded(model, words))[0]
        first = first or seconds
        score = spearmanr(np.sum(left * right, axis=1), ratings.scores).statistic
        yield *setting, f"{seconds:.1f}", f"{first / seconds:.1f}", float(score)


def main() -> None:
    arguments = parser(__doc__, corpus=False)
    arguments.add_argument("--semeval", type=Path, help="the folder with the XML file and keys/")
    arguments.add_argument("--model", default=language_model.DEFAULT_MODEL)
    arguments.add_argument("--lemmas", type=int, default=25, help="how many are scored")
    arguments.add_argument("--words", type=Path, help="a file with a word to encode on each line")
    arguments.add_argument("--prior", default="sentence-transformers/all-mpnet-base-v2")
    given = arguments.parse_args()
    header = ["device", "precision", "seconds", "times as fast"]
    if given.semeval:
        rows = senses(given.semeval, given.model, given.lemmas)
        print_table(f"Substitutes for {TIMED_USES} uses", [*header, "AVG"], rows)
    if given.words:
        words = given.words.read_text("utf-8").splitlines()
        rows = encodings(given.prior, words)
        print_table(f"Encoding {len(words):,} words", [*header, "SimLex-999"], rows)


if __name__ == "__main__":
    main()
