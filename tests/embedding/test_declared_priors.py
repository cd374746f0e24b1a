"""An encoder is used as its makers declare it, or refused."""

import json
from pathlib import Path

import numpy as np
import pytest
from support import SMALL_MODEL, TINY_FLAGS, refused

from spembed.model.hub import Checkpoint
from spembed.model.priors.encoder import Encoder
from spembed.runner import Runner

pytestmark = pytest.mark.slow

library = pytest.importorskip("sentence_transformers", reason="needs the extra prior")
modules = pytest.importorskip("sentence_transformers.sentence_transformer.modules")
WORDS = ["cat", "horses", "ice cream", "slowly"]


def declared(kind):
    import transformers

    body = modules.Transformer(SMALL_MODEL)
    if kind == "static":
        return [modules.StaticEmbedding(body.tokenizer, embedding_dim=16)]
    if kind == "t5":
        shape = {"d_model": 128, "d_ff": 32, "num_layers": 1, "num_heads": 2, "vocab_size": 30522}
        transformers.T5EncoderModel(transformers.T5Config(**shape)).save_pretrained("t5")
        body.tokenizer.save_pretrained("t5")
        return [modules.Transformer("t5"), modules.Pooling(128, "mean")]
    return [body, modules.Pooling(128, kind), modules.Dense(128, 24)]


@pytest.mark.parametrize("kind", ["cls", "lasttoken", "static", "t5"])
def test_it_encodes_as_the_library_does(kind, monkeypatch):
    monkeypatch.setattr("spembed.model.priors.encoder.accelerate", lambda *_: None)
    prompt = {"prompts": {"query": "query: "}, "default_prompt_name": "query"}
    model = library.SentenceTransformer(modules=declared(kind), device="cpu", **prompt)
    model.save("encoder", create_model_card=False)
    encoder = Encoder(Checkpoint("encoder", "prior", "prior", ""))
    places, rows = map(np.concatenate, zip(*encoder.encode(WORDS, Runner()), strict=True))
    expected = model.encode(WORDS, normalize_embeddings=True)
    assert rows[:, :-1] == pytest.approx(expected[places], abs=1e-4)
    assert rows[:, -1].tolist() == encoder.pieces(WORDS)[places].tolist()


def test_the_mark_of_a_words_start_is_no_piece():
    import tokenizers

    known = [(piece, -1.0) for piece in ("<unk>", "▁", "酒店", "房", "▁cat")]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.Unigram(known, unk_id=0))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    static = modules.StaticEmbedding(tokenizer, embedding_dim=16)
    model = library.SentenceTransformer(modules=[static], device="cpu")
    model.save("encoder", create_model_card=False)
    encoder = Encoder(Checkpoint("encoder", "prior", "prior", ""))
    assert encoder.pieces(["酒店", "酒店房", "cat", "dog"]).tolist() == [1, 2, 1, 0]


def test_weights_that_do_not_fit_the_layers_are_refused(tiny):
    modules.Transformer(SMALL_MODEL).save("encoder")
    config = json.loads(Path("encoder/config.json").read_text())
    Path("encoder/config.json").write_text(json.dumps(config | {"num_hidden_layers": 3}))
    refused(f"build {TINY_FLAGS} --prior encoder", "has no saved weights for 16 of its layers")
