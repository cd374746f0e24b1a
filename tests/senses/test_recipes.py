"""Senses from the model's own vectors and from an encoder's states, and senses by group."""

import json
from pathlib import Path

import pytest
from support import ROOT, SMALL_MODEL, refused, run, run_json

import spembed
from spembed.senses import inducer

SENTENCES = {
    "troops": "The soldiers of the army and navy sent their zork to fight the enemy {}.",
    "tariff": "A protective zork raises the duties on imports, and the revenue {}.",
}
TIMES = ["today", "at once", "in June", "again", "last year", "as before", "each day", "soon"]


def save_uses(sentences):
    records = [{"text": one, "was": word} for word, listed in sentences.items() for one in listed]
    Path("uses.jsonl").write_text("\n".join(map(json.dumps, records)))


def parted(senses):
    shares = {group["value"]: group["share"] for group in senses[0]["groups"]}
    return shares["troops"] - shares["tariff"]


def test_the_mixture_parts_two_real_words_under_one_name(speeches, built):
    text = speeches.read_text().replace("\n", " ").split(". ")
    found = {word: [one for one in text if one.count(f" {word} ") == 1][:60] for word in SENTENCES}
    save_uses({w: [one.replace(f" {w} ", " zork ") for one in found[w]] for w in found})
    command = f"senses induce zork uses.jsonl --recipe mixture --model {built.path}/models/hybrid"
    assert abs(parted(run_json(f"{command} --clusters 2 --by was")["senses"])) > 0.5
    assert run_json(f"{command} --where was=tariff")["uses"] == 60
    refused(f"{command} --by wsa", "wsa", "was")


@pytest.mark.parametrize("recipe", ["mixture", "states"])
def test_senses_have_groups_and_sources_and_are_saved(recipe, built):
    if recipe == "states":
        pytest.importorskip("transformers", reason="needs the extra senses")
    model = built.path / "models" / "hybrid" if recipe == "mixture" else SMALL_MODEL
    save_uses({word: list(map(one.format, TIMES)) for word, one in SENTENCES.items()})
    options = f"--recipe {recipe} --model {model} --clusters 2 --by was --save saved.json"
    senses = run_json(f"senses induce zork uses.jsonl {options}")["senses"]
    assert abs(parted(senses)) > 0.9 and senses[0]["sources"][0]["file"].endswith("uses.jsonl")
    assert all(g["interval"][0] <= g["share"] <= g["interval"][1] for g in senses[0]["groups"])
    placed = spembed.load_senses("saved.json").assign([s.format("now") for s in SENTENCES.values()])
    assert [one.sense for one in placed] == ([0, 1] if parted(senses) > 0 else [1, 0])


def test_without_the_extra_the_default_is_the_mixture(tiny, monkeypatch):
    monkeypatch.setattr(inducer, "find_spec", lambda _: None)
    assert "Using the recipe mixture" in run("senses induce dog").stderr


@pytest.mark.parametrize("name", ["mixture", "states"])
def test_saved_senses_of_format_2_place_new_sentences(name):
    if name == "states":
        pytest.importorskip("transformers", reason="needs the extra senses")
    found = spembed.load_senses(ROOT / "tests" / "saved" / f"senses-2-{name}.json")
    (placed,) = found.assign("We caught trout, bass and other fish in the lake.")
    assert "trout" in found.senses[placed.sense].examples[0]
