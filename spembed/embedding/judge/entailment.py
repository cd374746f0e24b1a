"""An entailment model, asked whether one short text follows from another."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations

import numpy as np

from spembed.arrays import Array, slices
from spembed.embedding.judge import deberta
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


def questions(
    pairs: Iterable[tuple[str, str]], language: Language, *, again: bool = False
) -> list[str]:
    """Return a question for each pair, with its words set in the language's frames."""
    frame = language.directives.get("judge-frame", "x.")
    frames = language.directives.get(
        "judge-second-frames" if again else "", f"{frame}/{frame}"
    ).split("/")
    parts = [frame.strip().rpartition("x") for frame in (frames[0], frames[-1])]
    return [
        SEPARATOR.join(
            before.capitalize() + word + after
            for word, (before, _, after) in zip(pair, parts, strict=True)
        )
        for pair in pairs
    ]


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
            return all(share.mean() >= _PASSING_SHARE for share in shares)

        names = {str(name).lower()[:6]: at for at, name in self._model.config.id2label.items()}
        self._order = [names.get(label[:6], -1) for label in LABELS]
        if -1 not in self._order and passes(self._order):
            return accelerate(self._model, self._torch, self._checkpoint.placement, trial)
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
        device = self._checkpoint.placement[0]
        return in_batches(work, lengths, self._torch, device, runner, label, "questions")

    def word_rows(self, words: Sequence[str]) -> Iterator[tuple[Array, Array]]:
        """Yield some words' indices and rows: their pieces' mean input vector, and how many."""
        table = self._model.get_input_embeddings().weight.detach().cpu()  # Not every GPU has bags.
        for part in slices(len(words), 4096):
            spaced = [f" {word}" for word in words[part]]
            cut = self._tokenizer(spaced, add_special_tokens=False, split_special_tokens=True)
            sizes = np.array(list(map(len, cut["input_ids"])))
            flat = [piece for pieces in cut["input_ids"] for piece in pieces]
            ids, starts = (
                self._torch.tensor(one).long() for one in (flat, np.cumsum(sizes) - sizes)
            )
            means = self._torch.nn.functional.embedding_bag(ids, table, starts)
            yield np.arange(len(words))[part], np.column_stack([means.float().numpy(), sizes])
