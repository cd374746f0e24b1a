"""A model without its text, and a workspace without what can be made again."""

import pickle
from pathlib import Path

import pytest
from support import FIELD_TEXT, TINY_OPTIONS, arrays, contents, refused, run, run_json

import spembed


@pytest.mark.parametrize("recipe", ["sp", "hybrid"])
def test_a_model_without_its_text_answers_and_holds_no_sentence(recipe):
    whole = spembed.Workspace().build(FIELD_TEXT, recipe=recipe, **TINY_OPTIONS)
    run("save shared")
    model, held = spembed.load("shared"), contents("shared")
    assert not any(b"were in the" in data or b"We ran a" in data for data in held.values())
    assert not [name for name in held if "use" in name]
    assert model.most_similar("cat") == whole.most_similar("cat")
    assert model.antonyms("hot") == whole.antonyms("hot") != []
    unquoted = pickle.loads(pickle.dumps(whole.thesaurus()))
    assert model.thesaurus() == unquoted != whole.thesaurus() and "pcr" in unquoted
    assert model.most_similar("doggy", infer=True)[0][0] == "dog"
    run("report page.html --name ./shared")
    refused("thesaurus out.txt --search --name ./shared", "without its text")


def test_freeing_keeps_the_text_and_the_models(tiny):
    expected = arrays(spembed.Workspace().build(recipe="hybrid", **TINY_OPTIONS))
    before = sum(map(len, contents("spembed-work").values()))
    assert "stage windowblock" in run("disk").stdout
    left = run_json("disk --free")["holdings"]
    assert {row["name"] for row in left} == {"the text", "model hybrid-beta10"}
    assert sum(map(len, contents("spembed-work").values())) < before
    Path("tiny.txt").unlink()
    assert arrays(spembed.Workspace().build(recipe="hybrid", **TINY_OPTIONS)) == expected
