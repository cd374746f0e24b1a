"""A pretrained encoder, given each word alone."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from spembed import progress
from spembed.arrays import Array, slices
from spembed.errors import SpembedError, import_extra, shown
from spembed.numeric.devices import fastest_device
from spembed.runner import Runner

MAX_PIECES = 32
_BATCH_PIECES = 1024
PRIOR_FIX = (
    "Give --prior a vector file, a spembed model's folder, or an encoder's folder or hub name, "
    "such as sentence-transformers/all-mpnet-base-v2."
)


def _load(name: str, offline: bool) -> tuple[Any, Any]:
    transformers = import_extra("transformers", "prior", f"--prior {name}")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    safely = {"trust_remote_code": False, "local_files_only": offline}
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **safely)
        model = transformers.AutoModel.from_pretrained(name, weights_only=True, **safely)
    except Exception as error:  # The hub's client and each file format have their own kinds.
        cause = shown(" ".join(str(error).split()), 200)
        fault = (
            "loaded"
            if os.path.isdir(name) or offline
            else "downloaded: check its name and the network"
        )
        raise SpembedError(
            f"The encoder {shown(name, 200)} could not be {fault} ({cause}). {PRIOR_FIX}"
        ) from error
    model = model.get_encoder() if model.config.is_encoder_decoder else model
    if model.main_input_name != "input_ids":
        raise SpembedError(
            f"{name} is a {model.config.model_type}, which does not read text. {PRIOR_FIX}"
        )
    if getattr(model, "pooler", None) is not None:
        model.pooler = None
    return tokenizer, model.eval()


class Encoder:
    """A word's vector is the mean of its last states."""

    def __init__(self, name: str, *, offline: bool = False) -> None:
        self._torch = import_extra("torch", "prior", f"--prior {name}")
        self.name, (self._tokenizer, model) = name, _load(name, offline)
        self._device, precision = fastest_device(self._torch)
        self._model = model.to(self._device, getattr(self._torch, precision))
        self.width = self._states([self._tokenizer("a")["input_ids"]]).shape[1]

    def _states(self, pieces: list[list[int]]) -> Array:
        with self._torch.inference_mode():
            output = self._model(input_ids=self._torch.tensor(pieces, device=self._device))
        return output.last_hidden_state.float().mean(dim=1).cpu().numpy()

    def familiar(self, words: Sequence[str]) -> Array:
        """Return whether the encoder knows each word, rather than cutting it into small pieces."""
        pieces = self._tokenizer(list(words), add_special_tokens=False)["input_ids"]
        unknown, limits = self._tokenizer.unk_token_id, (1 + len(word) // 7 for word in words)
        return np.array(
            [
                unknown not in ids and len(ids) <= most
                for ids, most in zip(pieces, limits, strict=True)
            ]
        )

    def encode(self, words: Sequence[str], runner: Runner) -> Array:
        """Return a row for each word, of zeros if the encoder cannot spell it."""
        vectors = np.zeros((len(words), self.width), np.float32)
        if not words:
            return vectors
        options = {"truncation": True, "max_length": MAX_PIECES, "split_special_tokens": True}
        pieces = self._tokenizer(list(words), **options)["input_ids"]
        unknown = self._tokenizer.unk_token_id
        lengths = np.array([len(ids) * (unknown not in ids) for ids in pieces])
        groups = ((length, np.flatnonzero(lengths == length)) for length in set(lengths) - {0})
        batches = [
            rows[part] for n, rows in groups for part in slices(len(rows), _BATCH_PIECES // n)
        ]

        def fill(batch: Array) -> None:
            self._torch.set_num_threads(1)  # A batch for each thread beats threads within a batch.
            vectors[batch] = self._states([pieces[row] for row in batch])

        threads, sizes = self._torch.get_num_threads(), list(map(len, batches))
        try:
            done = (runner if self._device == "cpu" else Runner()).map(fill, batches)
            list(progress.track(done, f"Encoding with {self.name}", sizes, "words"))
        finally:
            self._torch.set_num_threads(threads)
        return vectors
