"""An entailment model, asked whether one short text follows from another."""

from spembed.embedding.judge import deberta
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import Any

import numpy as np

from spembed.arrays import Array
from spembed.model.hub import Checkpoint
from spembed.numeric.devices import accelerate, in_batches
from spembed.patterns.languages import Language, load_language
from spembed.progress import log
from spembed.runner import Runner

LABELS = "entailment", "neutral", "contradiction"
# It stands between the premise and the hypothesis of a question.
SEPARATOR = "\t"
MOST_PIECES = 32
_PASSING_SHARE = 0.75


def questions(pairs: Sequence[tuple[str, str]], language: Language) -> list[str]:
    """Return a question for each pair, with its words set in the language's frame."""
    before, _, after = language.facts.get("judge-frame", "x.").rpartition("x")
    before = before.capitalize()
    return [f"{before}{x}{after}{SEPARATOR}{before}{y}{after}" for x, y in pairs]


class EntailmentModel:
    """It is tried on a few pairs of the language's, and refused if it gets them wrong."""

    def __init__(self, checkpoint: Checkpoint, language: Language) -> None:
        self._checkpoint, self._torch = checkpoint, checkpoint.library("torch")
        transformers = checkpoint.library("transformers")
        with checkpoint.loading() as folder:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(
                folder, trust_remote_code=False
            )
            model, found = transformers.AutoModelForSequenceClassification.from_pretrained(
                folder, trust_remote_code=False, output_loading_info=True
            )
            if found["missing_keys"] or model.config.num_labels != len(LABELS):
                raise checkpoint.refusal(
                    f"is no entailment model: it has no trained outputs for {', '.join(LABELS)}"
                )
            self._model = model.float().eval()
            deberta.speed_up(model, MOST_PIECES, self._torch)
            self._check(language)

    def _check(self, language: Language) -> None:
        if not language.pairs("judge-synonyms"):
            log.warning("There are no test pairs for %s to try the judge on.", language.name)
            language = load_language("en")
        alike, opposed = language.pairs("judge-synonyms"), language.pairs("judge-opposites")
        encoded = self._encoded(tests := questions([*alike, *opposed], language))

        def trial() -> Array:
            return np.vstack([self._probabilities(encoded, [at]) for at in range(len(tests))])

        verdicts = trial().argmax(axis=1)

        def passes(order: Sequence[int]) -> bool:
            shares = verdicts[: len(alike)] == order[0], verdicts[len(alike) :] == order[2]
            return min(map(np.mean, shares)) >= _PASSING_SHARE

        names = {str(name).lower()[:6]: at for at, name in self._model.config.id2label.items()}
        self._order = [names.get(label[:6], -1) for label in LABELS]
        if -1 not in self._order and passes(self._order):
            return accelerate(self._model, self._torch, trial)
        for order in filter(passes, permutations(range(len(LABELS)))):
            right = ", ".join(f"{at} {LABELS[order.index(at)]}" for at in sorted(order))
            raise self._checkpoint.refusal(
                "has its labels in another order than it declares. In its config.json, set "
                f"id2label to {right}"
            )
        raise self._checkpoint.refusal(
            f"is no entailment model, or does not know {language.name}: it cannot tell that "
            f"{' and '.join(alike[0])} are alike while {' and '.join(opposed[0])} are opposites"
        )

    def _encoded(self, asked: Sequence[str]) -> dict[str, list[list[int]]]:
        premises, hypotheses = zip(*(one.split(SEPARATOR, 1) for one in asked), strict=True)
        options = {"truncation": True, "max_length": MOST_PIECES, "split_special_tokens": True}
        return dict(self._tokenizer(list(premises), list(hypotheses), **options))

    def _probabilities(self, encoded: dict[str, list[list[int]]], batch: Sequence[int]) -> Array:
        torch, device = self._torch, self._model.device
        inputs = {
            name: torch.tensor([rows[at] for at in batch], device=device)
            for name, rows in encoded.items()
        }
        with torch.inference_mode():
            return self._model(**inputs).logits.float().softmax(dim=1).cpu().numpy()

    def answer(self, asked: Sequence[str], runner: Runner) -> Iterator[tuple[Array, Array]]:
        """Yield the indices of some questions, and the probability of each of `LABELS`."""
        encoded, label = self._encoded(asked), f"Judging with {self._checkpoint.source}"

        def work(batch: Array) -> Array:
            return self._probabilities(encoded, batch.tolist())[:, self._order]

        lengths = np.array(list(map(len, encoded["input_ids"])))
        return in_batches(work, lengths, self._torch, runner, label, "questions")
