"""What a release saved opens in every later one. Never regenerate these archives; add to them."""

import json
import shutil
from pathlib import Path

import pytest
from support import SMALL_MODEL, TINY, TINY_OPTIONS

import spembed
from spembed.senses import inventory
from spembed.vectors import folder
from spembed.workspace import manifest

SAVED = Path(__file__).with_name("saved")
NEWEST = max(manifest.FORMAT, folder.FORMAT, inventory.FORMAT)


@pytest.fixture(autouse=True, params=range(1, NEWEST + 1))
def unpacked(request, in_empty_folder):
    shutil.unpack_archive(SAVED / f"format-{request.param}.zip")


def test_saved_models_give_their_answers():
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


def test_a_saved_workspace_builds_and_grows():
    workspace = spembed.Workspace("workspace")
    assert workspace.build(beta=2, **TINY_OPTIONS).explain("cats", "dogs").count == 3
    workspace.add(["cats and dogs"])
    assert workspace.build(recipe="hybrid", **TINY_OPTIONS).explain("cats", "dogs").count == 4


def test_saved_senses_place_new_sentences():
    found = spembed.load_senses("senses.json")
    assert (found.word, found.uses, found._source.name) == ("bass", 8, SMALL_MODEL)
    pytest.importorskip("transformers", reason="needs the extra senses")
    (placed,) = found.assign("We caught trout, bass and other fish.")
    assert "trout" in found.senses[placed.sense].examples[0]
