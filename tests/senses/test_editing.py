"""Senses that a person names, merges and splits, and what is then asked of one of them."""

import json
from pathlib import Path

import pytest
from lxml import etree
from markdown_it import MarkdownIt
from support import TINY, TINY_OPTIONS, refused, run, run_json

import spembed

FISH = [f"They caught a bass and trout in the {place} today." for place in ("lake", "river", "sea")]
MUSIC = [
    f"She plays the bass and drum in a {group} now." for group in ("band", "trio", "<b>*choir*")
]
INDUCE = "senses induce bass --recipe mixture --clusters 2 --save bass.json"


@pytest.fixture
def model():
    found = spembed.Workspace().build([TINY, *FISH * 6, *MUSIC * 4], language="en", **TINY_OPTIONS)
    run(INDUCE)
    return found


def lines(model, sense, **options):
    found = model.uses("bass", topn=None, sense=f"bass.json:{sense}", **options)
    return sorted(line.before + line.word + line.after for line in found)


def test_a_sense_has_its_own_uses_and_collocates(model):
    run("senses edit bass.json --rename 1 --as 'low: notes'")
    assert (lines(model, 0), lines(model, "Low: notes")) == (sorted(FISH * 6), sorted(MUSIC * 4))
    words = [one["word"] for one in run_json("collocates bass --sense bass.json:1")["collocates"]]
    assert "drum" in words and "trout" not in words
    fish, music = (
        dict(model.most_similar("bass", sense=f"bass.json:{n}", topn=99)) for n in (0, 1)
    )
    assert fish["trout"] > music["trout"] and music["drum"] > fish["drum"]


def test_a_split_and_a_merge_reach_the_file_and_new_text(model):
    senses = run_json("senses edit bass.json --split 0 --words 'riv*,the sea' --as flowing")[
        "senses"
    ]
    assert [one["share"] for one in senses] == pytest.approx([0.2, 0.4, 0.4], abs=0.01)
    assert set(lines(model, "flowing")) == set(senses[2]["examples"]) == set(FISH[1:])
    assert (
        spembed.load_senses("bass.json").assign("They caught a bass and trout in RIVERS.")[0].sense
        == 2
    )
    assert len(run_json("senses edit bass.json --merge flowing,1 --as other")["senses"]) == 2
    assert set(lines(model, "other")) == {*FISH[1:], *MUSIC}


def test_one_name_in_the_file_merges_senses_however_it_was_saved(model):
    record = json.loads(Path("bass.json").read_text())
    record["senses"][0]["name"], record["senses"][1]["name"] = "größe", "Größe "
    Path("bass.json").write_text(json.dumps(record, ensure_ascii=False), "utf-16")
    assert len(lines(model, "größe")) == 30
    del record["senses"][1]
    Path("bass.json").write_text(json.dumps(record))
    refused("uses bass --sense bass.json:0", "bass.json", "one name")


@pytest.mark.parametrize("way", ["command", "python"])
def test_no_new_output_replaces_a_persons_work(model, way):
    if way == "command":
        run("senses edit bass.json --rename 0 --as fish")
    else:
        (senses := spembed.load_senses("bass.json")).name(0, "fish")
        senses.save("bass.json")
    refused(INDUCE, "edited")
    assert spembed.load_senses("bass.json").senses[0].name == "fish"


def test_loaded_senses_replace_their_file_unless_it_has_changed_since(model):
    run("senses edit bass.json --rename 0 --as fish")
    (senses := spembed.load_senses("bass.json")).name(1, "music")
    senses.save("bass.json")
    run("senses edit bass.json --rename music --as notes")
    with pytest.raises(spembed.SpembedError, match="edited"):
        senses.save("bass.json")


def test_saved_senses_serve_a_text_that_has_grown(model):
    (workspace := spembed.Workspace()).add([FISH[0].replace("today", "again")])
    assert len(lines(workspace.build(**TINY_OPTIONS), 0)) == 19


def test_wrong_senses_are_named(model):
    refused("uses bass --sense bass.json:7", "'7'", "0 (")
    refused("uses bass --sense bass.json", "FILE:NAME")
    refused("uses cat --sense bass.json:0", "senses of 'bass'")
    refused("senses edit bass.json --rename 0 --as 1", "cannot name")
    run("senses edit bass.json --rename 0 --as fish")
    refused("senses edit bass.json --rename 1 --as Fish", "Merge the two")


def test_a_sense_with_few_uses_says_so(tiny):
    assert "too few uses" in run("senses induce cat --recipe mixture").stdout


def test_an_entry_keeps_its_sentences_as_text_and_names_their_sources(model):
    run("senses edit bass.json --rename 1 --as '<i>music</i>'")
    for name in ("bass.md", "bass.xml"):
        run(f"entry bass {name} --senses bass.json")
    shown = MarkdownIt().render(Path("bass.md").read_text())
    assert "&lt;b&gt;*choir*" in shown and "<i>" not in shown and ", line " in shown
    _, music = etree.parse("bass.xml").iterfind(".//{*}entry/{*}sense")
    assert music.findtext("{*}def") == "<i>music</i>"
    assert {quote.text for quote in music.iterfind("{*}cit/{*}quote")} == set(MUSIC)
    assert all(", line " in one.findtext("{*}bibl/{*}title") for one in music.iterfind("{*}cit"))
