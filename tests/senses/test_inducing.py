"""The real path, on a small real model."""

import json
from pathlib import Path

import numpy as np
import pytest
from support import SMALL_MODEL, TINY_FLAGS, refused, run, run_json

import spembed
from spembed.senses import substitutes
from spembed.senses.language_model import MaskedModel, Query
from spembed.senses.uses import Use

pytestmark = pytest.mark.slow

torch = pytest.importorskip("torch", reason="needs the extra senses")
transformers = pytest.importorskip("transformers", reason="needs the extra senses")

PLAYERS = ["He", "She", "John", "The singer", "My brother", "Paul"]
MUSIC = [f"{who} played the bass guitar and drums in the rock band." for who in PLAYERS]
FISH = [f"{who} caught trout, bass and other fish in the lake water." for who in PLAYERS]
INDUCE = f"senses induce bass text.txt --model {SMALL_MODEL} --language en"


def write(*lines):
    Path("text.txt").write_text("\n".join(lines))


@pytest.fixture
def asked(monkeypatch):
    """The number of uses in each batch that reaches the model."""
    sizes, states = [], MaskedModel.states

    def counted(self, uses, query):
        if "bass" in uses[0].target:  # A model is tried on another word as it loads.
            sizes.append(len(uses))
        return states(self, uses, query)

    monkeypatch.setattr(MaskedModel, "states", counted)
    return sizes


@pytest.mark.parametrize(("precision", "rounding"), [("float32", 1e-3), ("bfloat16", 0.4)])
def test_logits_are_the_full_models_without_the_bias(precision, rounding):
    ours = MaskedModel(SMALL_MODEL, precision)
    uses = [
        Use("I like the ", "sound", " of it."),
        Use("", "Harpsichords", " are old [MASK] things, they say."),
    ]
    found = ours.logits(uses, [Query("{target} and {mask}")])
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMALL_MODEL)
    model = transformers.AutoModelForMaskedLM.from_pretrained(SMALL_MODEL)
    texts = [
        "I like the sound and [MASK] of it.",
        "Harpsichords and [MASK] are old [ mask ] things, they say.",
    ]
    for row, text in zip(found, texts, strict=True):
        encoded = tokenizer(text, return_tensors="pt")
        logits = model(**encoded).logits[encoded["input_ids"] == tokenizer.mask_token_id][0]
        expected = (logits - model.get_output_embeddings().bias)[
            tokenizer.convert_tokens_to_ids(ours.words)
        ]
        np.testing.assert_allclose(row, expected.detach(), atol=rounding)
    assert "music" in ours.words and not any(word.startswith(("##", "[")) for word in ours.words)


@pytest.mark.parametrize(("native", "precision"), [(False, "float32"), (True, "bfloat16")])
def test_the_default_precision_follows_the_processor(native, precision, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: native)
    monkeypatch.setattr(torch.cpu, "_is_amx_tile_supported", lambda: False)
    question = [Use("I like the ", "sound", " of it.")], [Query("{target} and {mask}")]
    np.testing.assert_array_equal(
        MaskedModel(SMALL_MODEL).logits(*question),
        MaskedModel(SMALL_MODEL, precision).logits(*question),
    )


@pytest.mark.parametrize(
    "options", ["", "--recipe amrami2019 --clusters 2", "--precision int8", "--precision bfloat16"]
)
def test_bass_comes_apart(options):
    write(*MUSIC, *FISH)
    senses = run_json(f"{INDUCE} {options}")["senses"]
    assert [sense["share"] for sense in senses] == pytest.approx([0.5, 0.5], abs=0.1)
    assert sorted(set(sense["examples"]) <= set(FISH) for sense in senses) == [False, True]
    assert all(sense["substitutes"] and "bass" not in sense["substitutes"] for sense in senses)


def test_every_use_is_assigned_and_new_ones_too():
    write(*MUSIC, *FISH, "No fish here.", "The rock band had two Basses, a guitar and drums.")
    run(f"build text.txt {TINY_FLAGS}")
    found = run_json(
        INDUCE.replace("text.txt", "--sample 10 --assignments all.jsonl --save s.json")
    )
    rows = list(map(json.loads, Path("all.jsonl").read_text().splitlines()))
    assert found["uses"] == 13 and [row["line"] for row in rows] == [*range(1, 13), 14]
    assert rows[-1]["target"] == "Basses" and all(
        sum(row["weights"]) == pytest.approx(1) for row in rows
    )

    new = "We caught a bass and a trout in the lake."
    assert (
        spembed.load_senses("s.json").assign(new)[0].sense == rows[6]["sense"] != rows[0]["sense"]
    )
    assert (
        run_json("senses assign s.json -", input=new)["assignments"][0]["sense"] == rows[6]["sense"]
    )


def test_another_seed_or_number_of_clusters_asks_nothing(asked):
    write(*MUSIC, *FISH)
    run(f"{INDUCE} --recipe amrami2018")
    run(f"{INDUCE} --recipe amrami2018 --seed 5 --clusters 3 --no-lemmas --no-tfidf")
    assert asked == [12, 12]


def test_an_interrupted_run_keeps_its_substitutes(asked, monkeypatch):
    def until_ctrl_c(self, uses, queries):
        if asked == [5]:
            asked.append("interrupted")
            raise KeyboardInterrupt
        return logits(self, uses, queries)

    logits, inducer = (
        MaskedModel.logits,
        spembed.SenseInducer(SMALL_MODEL, pattern=False, language="en"),
    )
    monkeypatch.setattr(MaskedModel, "logits", until_ctrl_c)
    monkeypatch.setattr(substitutes, "_SAVE_EVERY", 5)
    with pytest.raises(KeyboardInterrupt):
        inducer.induce("bass", MUSIC + FISH)
    inducer.induce("bass", MUSIC + FISH)
    assert asked == [5, "interrupted", 5, 2]


@pytest.mark.parametrize(
    "lines", [MUSIC[:1], MUSIC[:1] * 5, ["a [MASK] bass", "so " * 900 + "bass" + " on" * 900]]
)
def test_few_or_odd_uses_are_one_sense(lines):
    write(*lines)
    assert [sense["share"] for sense in run_json(INDUCE)["senses"]] == [1]


def test_semeval_is_answered_in_its_key_format():
    contexts = (text.replace("bass", "<head>bass</head>") for text in MUSIC + FISH)
    instances = "".join(
        f'<instance id="bass.n.{n}"><context>{text}</context></instance>'
        for n, text in enumerate(contexts)
    )
    Path("task.xml").write_text(f'<corpus><lexelt item="bass.n">{instances}</lexelt></corpus>')
    Path("gold.key").write_text("".join(f"bass.n bass.n.{n} sense{n // 6}/5\n" for n in range(12)))
    assert run_json(f"senses semeval task.xml --key out.key --model {SMALL_MODEL}") == {
        "instances": 12
    }
    assert run_json("senses score gold.key out.key")["avg"] > 0.9
    refused("senses semeval gold.key --key out.key", "gold.key", "XML")


def test_mistakes_are_named(monkeypatch):
    write(*MUSIC)
    refused(INDUCE.replace("bass", "crane"), "'crane' does not occur")
    refused(f"{INDUCE} --clusters many", "many", "auto")
    refused(INDUCE.replace("language en", "language sw"), "--conjunction")
    transformers.GPT2Config().save_pretrained("causal")
    refused(f"{INDUCE} --model causal", "not a masked language model")

    Path("remote").mkdir()
    Path("remote/code.py").write_text("open('ran', 'w')")
    Path("remote/config.json").write_text(
        '{"model_type": "new", "auto_map": {"AutoConfig": "code.C"}}'
    )
    refused(f"{INDUCE} --model remote", "could not be loaded")
    assert not Path("ran").exists()

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    refused(f"{INDUCE} --model no-one/no-model", "no-one/no-model", "could not be downloaded")
