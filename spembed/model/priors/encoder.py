"""A pretrained encoder, given each word alone, with the pooling and prompt that it declares."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from spembed.arrays import Array, slices, unit_rows
from spembed.model.hub import Checkpoint
from spembed.numeric.devices import accelerate, in_batches
from spembed.runner import Runner

_MOST_CHARACTERS = 240
_TRIAL_WORDS = ["river", "slowly", "London", "take care", "unhappiness", "green", "of", "1850"]


def _lacking_weights(model: Any, folder: str) -> list[str]:
    """Return the layers that the loader filled at random, which sentence-transformers does not
    report.
    """
    network, declared = getattr(model[0], "auto_model", None), Path(folder, "modules.json")
    if network is None:
        return []
    inner = json.loads(declared.read_bytes())[0]["path"] if declared.exists() else ""
    found = type(network).from_pretrained(Path(folder, inner), output_loading_info=True)[1]
    return sorted(name for name in found["missing_keys"] if "pooler" not in name)


class Encoder:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._torch, self._name = checkpoint.library("torch"), checkpoint.source
        self._device = checkpoint.placement[0]
        library = checkpoint.library("sentence_transformers")
        with checkpoint.loading() as folder:
            self._model = library.SentenceTransformer(
                folder, device="cpu", trust_remote_code=False, local_files_only=True
            ).float()
            if lacking := _lacking_weights(self._model, folder):
                raise checkpoint.refusal(
                    f"has no saved weights for {len(lacking)} of its layers, such as {lacking[0]}. "
                    "It may need code of its own, which spembed never runs"
                )
            tokenizer = getattr(self._model.tokenizer, "backend_tokenizer", self._model.tokenizer)
            self._tokenizer = type(tokenizer).from_str(tokenizer.to_str())
            self._tokenizer.no_padding()
            self._unknown = set(map(self._tokenizer.token_to_id, ("[UNK]", "<unk>")))
            accelerate(
                self._model, self._torch, checkpoint.placement, lambda: self._encoded(_TRIAL_WORDS)
            )
            self.width = self._encoded(_TRIAL_WORDS).shape[1]

    def _encoded(self, words: list[str]) -> Array:
        vectors = self._model.encode(
            words, batch_size=len(words), show_progress_bar=False, convert_to_tensor=True
        )
        return unit_rows(vectors.float().cpu().numpy())

    def pieces(self, words: Sequence[str]) -> Array:
        """Return how many pieces the encoder cuts each word into, or 0 if it cannot spell it."""
        encoded = self._tokenizer.encode_batch_fast(list(words), add_special_tokens=False)
        cut, mark = [one.ids for one in encoded], self._tokenizer.token_to_id("▁")
        # SentencePiece sets its mark of a word's start apart from a Chinese word that it knows.
        counts = np.array([len(ids) - ids.count(mark) for ids in cut], int)
        return counts * np.array([self._unknown.isdisjoint(ids) for ids in cut], bool)

    def encode(self, words: Sequence[str], runner: Runner) -> Iterator[tuple[Array, Array]]:
        """Yield the indices of some words, and for each its unit row and then its `pieces`.

        A word that it cannot spell has zeros.
        """
        words = [word[:_MOST_CHARACTERS] for word in words]
        parts = (words[part] for part in slices(len(words), 2048))
        pieces = np.concatenate([np.empty(0, int), *runner.map(self.pieces, parts)])

        def work(batch: Array) -> Array:
            rows = np.zeros((len(batch), self.width + 1), np.float32)
            if count := pieces[batch[0]]:
                rows[:, :-1], rows[:, -1] = self._encoded([words[at] for at in batch]), count
            return rows

        lengths, label = (pieces + 2) * (pieces > 0), f"Encoding with {self._name}"
        return in_batches(work, lengths, self._torch, self._device, runner, label, "words")
