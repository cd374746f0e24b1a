"""A masked language model, asked for the words that fit one position."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from spembed.arrays import Array
from spembed.errors import SpembedError, shown, unknown_choice
from spembed.model.hub import Checkpoint
from spembed.numeric.int8 import has_int8, quantise
from spembed.senses.uses import Use

DEFAULT_MODEL = "google-bert/bert-base-uncased"
MULTILINGUAL_MODEL = "google-bert/bert-base-multilingual-cased"
PRECISIONS = ("auto", "float32", "bfloat16", "int8")
CONTEXT_PIECES = 24
_CONTEXT_CHARACTERS = 20 * CONTEXT_PIECES
_MAX_TARGET_PIECES = 16
_BATCH_PIECES = 1024
_TARGET = "{target}"


@dataclass(frozen=True)
class Query:
    """What takes the target's place: `{target}`, words, and at most one `{mask}`.

    Without a mask, the model is asked about the target's first piece.
    """

    template: str
    weight: float = 1.0


def check_precision(precision: str) -> None:
    if precision not in PRECISIONS:
        raise unknown_choice("precision", precision, PRECISIONS)


def masked_checkpoint(name: str, offline: bool = False, device: str | None = None) -> Checkpoint:
    fix = f"Give --model the hub name or folder of a masked model, such as {DEFAULT_MODEL}."
    fix = "Run `spembed senses induce WORD` once to fetch it." if offline else fix
    return Checkpoint(name, "language model", "senses", fix, offline, device)


def _load(name: str, offline: bool = False) -> tuple[Any, Any]:
    checkpoint = masked_checkpoint(name, offline)
    transformers = checkpoint.library("transformers")
    with checkpoint.loading() as folder:
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        is_masked = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
        if not is_masked or config.is_encoder_decoder:
            raise checkpoint.refusal(f"is a {config.model_type}, not a masked language model")
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        model, loading = transformers.AutoModelForMaskedLM.from_pretrained(
            folder, weights_only=True, output_loading_info=True, trust_remote_code=False
        )
    if loading["missing_keys"] or tokenizer.mask_token_id is None:
        raise checkpoint.refusal("lacks the output layer of a masked language model")
    return tokenizer, model.float().eval()


class MaskedModel:
    def __init__(
        self,
        name: str,
        precision: str = "auto",
        *,
        offline: bool = False,
        device: str | None = None,
    ) -> None:
        checkpoint = masked_checkpoint(name, offline, device)
        self._torch = checkpoint.library("torch")
        self._device, self._fastest = checkpoint.placement
        self._tokenizer, self._model = _load(name, offline)
        try:
            self._prepare(precision)
            self.logits([Use("A ", "word", ".")], [Query("{target} {mask}")])
        except Exception as error:  # Some kinds of model have an output layer of their own design.
            raise SpembedError(
                f"{name} cannot be asked for substitutes at --precision {precision} "
                f"({shown(error, 120)}). Give --precision float32, or a --model of BERT's or "
                f"RoBERTa's kind, such as {DEFAULT_MODEL}."
            ) from error

    def _prepare(self, precision: str) -> None:
        torch = self._torch
        self.words, word_ids = self._whole_words()
        output = self._model.get_output_embeddings()
        self.embeddings = output.weight.detach()[word_ids].clone()
        # The output layer is applied apart: at one position, to whole words, without its bias.
        self._model.base_model.register_forward_hook(self._keep_asked_positions)
        output.forward = self._capture
        if precision == "int8":
            self._device = "cpu"
            if not has_int8(torch):
                raise RuntimeError("8 bits need an x86 processor")
            quantise(self._model.base_model, torch)
        else:  # 8 bits are not known to keep the senses of every model, so they must be asked for.
            chosen = self._fastest.replace("int8", "float32") if precision == "auto" else precision
            self._model.to(self._device, getattr(torch, chosen))
        self._frame = self._tokenizer("")["input_ids"]
        longest = getattr(self._model.config, "max_position_embeddings", 512)
        self._context = max(1, min(CONTEXT_PIECES, (longest - _MAX_TARGET_PIECES - 16) // 2))

    def _whole_words(self) -> tuple[list[str], list[int]]:
        """Return the pieces that start a word and are made of letters, in any kind of
        vocabulary.
        """
        special = set(self._tokenizer.all_special_ids)
        found = {}
        for piece, index in sorted(self._tokenizer.get_vocab().items(), key=lambda item: item[1]):
            twice = self._tokenizer.convert_tokens_to_string([piece, piece]).split()
            if index not in special and len(twice) == 2 and twice[0].isidentifier():
                found[index] = twice[0]
        return list(found.values()), list(found)

    def _keep_asked_positions(self, module: Any, inputs: Any, output: Any) -> Any:
        states = output.last_hidden_state
        output.last_hidden_state = states[self._torch.arange(len(states)), self._asked][:, None]
        return output

    def _capture(self, states: Any) -> Any:
        self._captured = states[:, 0]
        return states.new_zeros((len(states), 1, 1))

    def _pieces(self, texts: Sequence[str]) -> list[list[int]]:
        # A sentence's own `[MASK]` is text like any other.
        encoded = self._tokenizer(list(texts), add_special_tokens=False, split_special_tokens=True)
        return encoded["input_ids"]

    def _sentences(self, uses: Sequence[Use], query: Query) -> list[tuple[list[int], int]]:
        """Return each use's pieces, and the position to ask about."""
        head, mask, tail = query.template.partition("{mask}")
        texts = [
            text
            for use in uses
            for text in (
                use.before[-_CONTEXT_CHARACTERS:].rstrip(),
                f" {head.replace(_TARGET, use.target)}".rstrip(),
                tail.replace(_TARGET, use.target),
                use.after[:_CONTEXT_CHARACTERS],
            )
        ]
        pieces = self._pieces(texts)
        sentences = []
        for start in range(0, len(pieces), 4):
            before, first, second, after = pieces[start : start + 4]
            left = self._frame[:-1] + before[-self._context :]
            first, second = first[-_MAX_TARGET_PIECES:], second[:_MAX_TARGET_PIECES]
            middle = [*first, self._tokenizer.mask_token_id, *second] if mask else first
            asked = len(left) + len(first) * bool(mask)
            sentences.append((left + middle + after[: self._context] + self._frame[-1:], asked))
        return sentences

    def states(self, uses: Sequence[Use], query: Query) -> Array:
        """Return what the output layer would be given at the asked position of each use."""
        torch, sentences = self._torch, self._sentences(uses, query)
        order = sorted(range(len(uses)), key=lambda index: -len(sentences[index][0]))
        states = np.empty((len(uses), self.embeddings.shape[1]), np.float32)
        while order:
            width = len(sentences[order[0]][0])
            batch, order = order[: _BATCH_PIECES // width], order[_BATCH_PIECES // width :]
            ids = torch.full((len(batch), width), self._tokenizer.pad_token_id or 0)
            attended = torch.zeros_like(ids)
            for row, index in enumerate(batch):
                pieces = sentences[index][0]
                ids[row, : len(pieces)], attended[row, : len(pieces)] = torch.tensor(pieces), 1
            self._asked = torch.tensor([sentences[index][1] for index in batch])
            with torch.inference_mode():
                self._model(
                    input_ids=ids.to(self._device), attention_mask=attended.to(self._device)
                )
            states[batch] = self._captured.float().cpu().numpy()
        return states

    def logits(self, uses: Sequence[Use], queries: Sequence[Query]) -> Array:
        """Return the weighted sum of the queries' logits, for each use and each of `words`."""
        total = sum(np.float32(query.weight) * self.states(uses, query) for query in queries)
        return (self._torch.from_numpy(total) @ self.embeddings.T).numpy()
