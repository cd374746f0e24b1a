"""Senses from the model's own vectors and from an encoder's states, and senses by group."""

import json
from pathlib import Path

import pytest
from support import ROOT, SMALL_MODEL, refused, run, run_json

import spembed
from spembed.senses import inducer

FIGHTING = "The soldiers of the army and navy {} the enemy with troops, guns and ships in battle."
FARMING = "Farmers sell wheat, cotton and corn crops, and {} the price of grain at the market."


@pytest.fixture
def uses(speeches):
    """Two real words under one name, with the word that each use was as a field."""
    sentences = speeches.read_text().replace("\n", " ").split(". ")
    records = [
        {"text": sentence.replace(f" {word} ", " zork "), "was": word}
        for word in ("troops", "tariff")
        for sentence in [one for one in sentences if one.count(f" {word} ") == 1][:60]
    ]
    Path("uses.jsonl").write_text("\n".join(map(json.dumps, records)))


@pytest.fixture(params=["mixture", "states"])
def recipe(request, built):
    if request.param == "states":
        pytest.importorskip("transformers", reason="needs the extra senses")
    model = built.path / "models" / "hybrid" if request.param == "mixture" else SMALL_MODEL
    return f"--recipe {request.param} --model {model}"


def test_two_words_under_one_name_are_told_apart_and_saved(uses, recipe):
    command = f"senses induce zork uses.jsonl {recipe} --clusters 2"
    senses = run_json(f"{command} --by was --save saved.json")["senses"]
    shares = [{group["value"]: group["share"] for group in sense["groups"]} for sense in senses]
    assert abs(shares[0]["troops"] - shares[0]["tariff"]) > 0.5
    assert all(g["interval"][0] <= g["share"] <= g["interval"][1] for g in senses[0]["groups"])
    assert senses[0]["sources"][0]["file"].endswith("uses.jsonl")
    placed = spembed.load_senses("saved.json").assign(
        [FIGHTING.format("zork"), FARMING.format("zork")]
    )
    military = int(shares[1]["troops"] > shares[0]["troops"])
    assert [one.sense for one in placed] == [military, 1 - military]
    assert run_json(f"{command} --where was=tariff")["uses"] == 60
    refused(f"{command} --by wsa", "wsa", "was")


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
