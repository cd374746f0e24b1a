"""Concordances, collocates, change and axes, beside naive twins."""

import csv
import json
import math
import random
import re
import zipfile
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, TINY_FLAGS, TINY_OPTIONS, refused, run, run_json, speech_files

import spembed
from spembed.analysis import indexed_text
from spembed.model.queries import model_of
from spembed.text import shards

WORDS = ["cat", "Cat", "dog", "hen", "and", "of", "é", "7", ",", ".", "\u00a0", "“"]


@pytest.fixture(scope="module")
def dated(tmp_path_factory):
    """The speeches, a file each, with their years and parties."""
    workspace, folder = (
        spembed.Workspace(tmp_path_factory.mktemp("dated")),
        speech_files()[0].parent,
    )
    workspace.build(folder, metadata=folder.parent / "metadata.csv", min_count=15)
    return workspace


@pytest.fixture(scope="module")
def years():
    with (speech_files()[0].parent.parent / "metadata.csv").open() as file:
        return {row["fileid"]: int(row["year"]) for row in csv.DictReader(file)}


@pytest.mark.slow
@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=12), max_size=8))
def test_uses_agree_with_a_naive_twin(lines):
    lines = ["cat and dog", *map(" ".join, lines)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shards, "SHARD_BYTES", 400)
        model = spembed.build(lines, recipe="schwartz2015", language="en", **TINY_OPTIONS)
    naive = [
        (number, found[0], line[: found.start()].split()[-1:])
        for number, line in enumerate(lines, 1)
        for found in re.finditer("[cC]at", line)
    ]
    uses = model.uses("cat", topn=None)
    assert [(use.line, use.word) for use in uses] == [one[:2] for one in naive]
    assert all(
        use.before.split()[-1:] in ([], one[2]) for use, one in zip(uses, naive, strict=True)
    )
    sentences = [s.lower().split() for line in lines for s in line.split(".")]
    assert model.uses("cat", "dog").count == sum(s.count("cat") * ("dog" in s) for s in sentences)
    assert model.uses("cat and").count == sum(" ".join(s).count("cat and") for s in sentences)


@pytest.mark.slow
def test_uses_are_counted_by_group_as_a_search_of_the_files_counts_them(dated, years):
    model, naive = dated.load(), Counter()
    for file in speech_files():
        found = re.findall(r"(?<![\w-])tariffs?(?![\w'-])(?!-\w)", file.read_text().lower())
        naive[years[file.stem] // 50 * 50] += len(found)
    uses = model.uses("tariffs", by="year/50")
    assert {int(g.value[:4]): g.count for g in uses.groups} == pytest.approx(naive, abs=3)
    assert sum(g.words for g in uses.groups) == model_of(model).saved.record.corpus.words
    assert all(g.interval[0] <= g.per_million <= g.interval[1] for g in uses.groups)
    early = model.uses("tariff", where="year>=1850,year<1900", topn=None)
    assert early.count == len(early) == uses.groups[2].count
    assert set(pd.DataFrame(early)) == {"before", "word", "after", "file", "line", "fields"}


def test_ids_past_16_bits_are_found():
    words = [f"w{n}x" for n in range(70_000)]
    model = spembed.build(
        [" ".join(words), "cat and dog", "a w69999x"],
        patterns=["X and Y"],
        min_count=1,
        recipe="sp",
    )
    assert [use.before.split()[-1] for use in model.uses("w69999x")] == ["w69998x", "a"]


def test_good_examples_are_whole_and_short(dated):
    good = [use.before + use.word + use.after for use in dated.load().uses("peace", good=True)]
    assert len(set(good)) == 20 and all(s[0].isupper() and s[-1] in ".!?" for s in good)
    assert max(len(sentence.split()) for sentence in good) <= 25


def test_collocates_agree_with_a_naive_twin(dated):
    model = dated.load()
    text = "\n".join(file.read_text().lower() for file in speech_files())
    rows = {(c.relation, c.word): c for c in model.collocates("debt")}
    forms = {w: "|".join(form for form, _ in model.forms(w)) for w in ("debt", "public", "payment")}

    def count(pattern):
        return len(re.findall(rf"(?<![\w'-])(?:{pattern})(?![\w'-])", text))

    public = rows["before", "public"]
    assert public.count == pytest.approx(count("({public}) ({debt})".format(**forms)), abs=2)
    dice = 2 * public.count / (count(forms["debt"]) + count(forms["public"]))
    assert public.score == pytest.approx(14 + math.log2(dice), abs=0.03)
    assert "public debt" in public.example.lower()
    assert rows["before: of", "payment"].count >= count(
        "({payment}) of (the )?({debt})".format(**forms)
    )
    assert ("and/or", "navy") in {(c.relation, c.word) for c in model.collocates("army", 5)}


def test_versus_parts_two_words(dated):
    rows = {c.word: c for c in dated.load().collocates("great", 20, versus="large")}
    assert rows["britain"].count > 100 and not rows["britain"].versus_count
    assert any(c.versus_count > 3 * c.count for c in rows.values())


@pytest.mark.slow
def test_changes_find_planted_words_and_nothing_between_random_halves():
    draw, taken = random.Random(0), {"wheat": "navy", "school": "treaty", "river": "tax"}
    paragraphs = [line for file in speech_files() for line in file.read_text().split("\n") if line]
    rows = [
        {"text": text, "a": draw.random() < 0.5, "b": draw.random() < 0.5} for text in paragraphs
    ]
    for row in (row for row in rows if row["b"]):
        for word, other in taken.items():
            row["text"] = re.sub(rf"\b{other}\b", word, row["text"], flags=re.IGNORECASE)
    model = spembed.build(pd.DataFrame(rows), min_count=15)
    assert sum(one.q < 0.05 for one in model.changes("a=true", "a=false", None)) <= 1
    found = model.changes("b=false", "b=true", 3)
    assert {one.word for one in found} == set(taken) and max(one.q for one in found) < 0.001
    assert all(one.keyness > 1 and one.gained and all(one.examples) for one in found)


@pytest.mark.slow
def test_the_commands_print_and_give_json(dated):
    where = f"-w {dated.path}"
    (change,) = run_json(f"changes year<1900 year>1945 --words energy,zzyzx {where}")["words"]
    assert change["q"] < 0.001 and all(
        int(e["fields"]["year"]) < 1900 for e in change["examples"][0]
    )
    assert "[freedom]" in run(f"uses freedom --by party --plot p.png {where}").stdout
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")
    assert "_ of debt" in run(f"collocates debt --where party=Whig|Democratic {where}").stdout
    placed = run_json(f"axis good:bad better:evil --words excellent,terrible {where}")["words"]
    assert [one["word"] for one in placed] == ["excellent", "terrible"]
    assert all(one["interval"][0] < one["score"] < one["interval"][1] for one in placed)


@pytest.mark.slow
def test_an_axis_follows_the_part_that_it_is_asked_about(dated):
    model = dated.load()
    (early,), (late,) = (
        model.axis(["oil:courage", "gas:zeal"], ["energy"], where=part)
        for part in ("year<1900", "year>1970")
    )
    assert late.score > early.score + 0.05
    assert asdict(model.axis(("war", "peace"), topn=3)[0]).keys() == {"word", "score", "interval"}


@pytest.mark.parametrize(
    ("command", "parts"),
    [
        ("uses war --where yaer=1900", ["'yaer'", "year", "party"]),
        ("uses war --where party=Tory", ["'Tory'", "Whig"]),
        ("uses war --where year>3000", ["No document", "1790"]),
        ("uses war --where __import__('os')", ["no condition"]),
        ("uses war --by decade", ["'decade'", "year"]),
        ("uses zzyzx", ["does not occur"]),
        ("changes year<1900 year>1800", ["overlap", "in both"]),
        ("changes year<1792 year>1800", ["10 documents", "has 3"]),
        ("axis rich", ["rich:poor"]),
    ],
)
def test_bad_questions_are_named(dated, command, parts):
    refused(f"{command} -w {dated.path}", *parts)


def test_a_model_without_its_text_says_what_needs_it(tiny):
    run("save shared")
    refused("uses cat --name shared/ -w elsewhere", "uses, collocates, changes", "save --text")
    assert run_json("axis hot:cold --words warm --name shared/ -w elsewhere")["words"]


def test_a_copy_with_text_answers_alike():
    Path("t.jsonl").write_text(json.dumps({"text": "cats and dogs", "note": "=1+1"}))
    run(f"build t.jsonl {TINY_FLAGS}")
    run("save copy --text")
    assert run_json("uses cat --name copy/ -w elsewhere") == run_json("uses cat")


@pytest.mark.parametrize("version", [1, 2])
def test_models_of_earlier_releases_have_concordances(version):
    zipfile.ZipFile(ROOT / "tests" / "saved" / f"format-{version}.zip").extractall()
    workspace = spembed.Workspace(next(Path().rglob("spembed-workspace.json")).parent)
    model = workspace.load()
    word = model.index_to_key[3]
    assert not model_of(model).saved.files.has("text-rows")
    assert model.uses(word).count == sum(count for _, count in model.forms(word))
    assert indexed_text.IndexedText(model_of(model)).document_sizes.sum() > 0
