"""What a release saved opens in every later one. Never regenerate these archives; add to them."""

import json
import shutil
from pathlib import Path

import pytest
from support import SMALL_MODEL, TINY, TINY_OPTIONS

import spembed
from spembed.model import record
from spembed.senses import inventory
from spembed.store import manifest

SAVED = Path(__file__).with_name("saved")
NEWEST = max(manifest.FORMAT, record.FORMAT, inventory.FORMAT)


@pytest.fixture(params=range(1, NEWEST + 1))
def unpacked(request, in_empty_folder):
    shutil.unpack_archive(SAVED / f"format-{request.param}.zip")


def test_saved_models_give_their_answers(unpacked):
    workspace, answers = (
        spembed.Workspace("workspace"),
        json.loads(Path("answers.json").read_text()),
    )
    assert {model.name for model in workspace.models()} == set(answers)
    for name, expected in answers.items():
        model = workspace.load(name)
        assert model.similarity("cats", "cows") == pytest.approx(expected["similarity"], abs=1e-5)
        assert [word for word, _ in model.antonyms("hot")] == expected["antonyms"]
        found = model.explain("cats", "dogs")
        assert found.count == expected["count"] and found.patterns[0].examples[0] in TINY


def test_a_saved_workspace_builds_and_grows(unpacked):
    workspace = spembed.Workspace("workspace")
    assert workspace.build(beta=2, **TINY_OPTIONS).explain("cats", "dogs").count == 3
    workspace.add(["cats and dogs"])
    assert workspace.build(recipe="hybrid", **TINY_OPTIONS).explain("cats", "dogs").count == 4


def test_saved_senses_place_new_sentences(unpacked):
    found = spembed.load_senses("senses.json")
    assert (found.word, found.uses, found._source.name) == ("bass", 8, SMALL_MODEL)
    pytest.importorskip("transformers", reason="needs the extra senses")
    (placed,) = found.assign("We caught trout, bass and other fish.")
    assert "trout" in found.senses[placed.sense].examples[0]


@pytest.mark.parametrize(
    "name", ["sp", "hybrid", "paper", "window", "projected", "narrow", "cased"]
)
def test_every_kind_of_format_1_model_answers_as_it_did(name):
    shutil.unpack_archive(SAVED / "format-1-recipes.zip")
    expected = json.loads(Path("answers.json").read_text())[name]
    spembed.Workspace("workspace").load(name).save("copy")
    shutil.rmtree("workspace")
    model = spembed.load("copy")
    assert (
        list(model) == expected["words"] and model.settings.items() >= expected["settings"].items()
    )
    assert dict(model.most_similar("hot", topn=3)) == pytest.approx(
        dict(expected["similar"]), abs=1e-5
    )
    assert dict(model.antonyms("hot")) == pytest.approx(dict(expected["antonyms"]))
    asked = ["C++", "c", "new_york", "york", "Cats", "HORSES"]
    assert [word for word in asked if word in model] == expected["known"]
    found = model.explain("hot", "cold")
    assert [pattern.examples for pattern in found.patterns] == expected["examples"]
    if not model.settings["dim"]:  # That release left out the projection here.
        assert found.similarity_without_beta == pytest.approx(expected["neutral"], abs=1e-3)
    elif name == "projected":
        assert found.similarity_without_beta == pytest.approx(found.similarity, abs=0.01)
