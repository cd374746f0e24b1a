"""A concordance's queries and order, beside regular expressions on the raw text."""

import csv
import io
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import TINY, TINY_OPTIONS, refused, run, run_json

import spembed
from spembed.analysis import indexed_text
from spembed.analysis.query import several

LINES = [
    *TINY.splitlines(),
    "The State has stated that states are battling a battle, and Battersea is a state.",
    "The mayor met Mr. Smith at the harbour. The mayor left. A harbour is near.",
    "The mayor saw St. Mary and J. Doe in the harbour.",
]
WORDS = re.findall(r"\w+", " ".join(LINES))


@pytest.fixture(scope="module")
def model():
    return spembed.build(LINES, language="en", **TINY_OPTIONS)


def counted(pattern, flags=re.IGNORECASE):
    return len(re.findall(rf"\b{pattern}\b", "\n".join(LINES), flags))


@given(st.text("abestl*", min_size=1, max_size=5).filter(lambda pattern: "*" in pattern))
def test_a_wildcard_counts_what_a_regular_expression_does(model, pattern):
    expected = sum(bool(re.fullmatch(pattern.replace("*", ".*"), word.lower())) for word in WORDS)
    if expected:
        assert model.uses(pattern, topn=0).count == expected
    else:
        with pytest.raises(spembed.UnknownWordError):
            model.uses(pattern)


def test_quotes_ask_for_one_form_and_a_capital_for_one_case(model):
    assert model.uses("state").count == counted("state[ds]?") == 4
    assert model.uses('"state"').count == model.uses("“state”").count == counted("state") == 2
    assert model.uses('"State"').count == counted("State", 0) == 1
    assert [use.word for use in model.uses('"states are" batt* a')] == ["states are battling a"]
    assert [use.word for use in model.uses("the * met")] == ["The mayor met"]


def test_commas_part_queries_unless_they_are_text(model):
    assert several('a,b c,"d,e",1,000,f, g') == ["a", "b c", '"d,e"', "1,000", "f, g"]
    assert model.uses("mayor,harbour").count == model.uses(["mayor", "harbour"]).count == 6
    groups = model.uses("mayor,batt*", by="file").groups
    assert [(group.word, group.count) for group in groups] == [("mayor", 3), ("batt*", 3)]


def test_the_stop_of_a_title_or_an_initial_ends_no_sentence(model):
    assert model.uses("mayor", "harbour").count == 2


@pytest.mark.parametrize("side", ["left", "right"])
def test_sorted_pages_hold_every_use_once_in_order(model, side):
    pages = [model.uses("and", topn=4, sort=side, page=page) for page in range(1, 6)]
    lines = [line for page in pages for line in page]
    assert sorted(map(repr, lines)) == sorted(map(repr, model.uses("and", topn=None)))
    tokens = [
        re.findall(r"\w+|\S", line.before if side == "left" else line.after) for line in lines
    ]
    nearest = ["".join(one[-1:] if side == "left" else one[:1]).lower() for one in tokens]
    assert nearest == sorted(nearest) and not pages[-1]


def test_a_collocates_uses_are_those_that_it_counted(model):
    for found in model.collocates("cat"):
        assert model.uses("cat", found.word, relation=found.relation).count == found.count
    assert (
        model.uses("mayor", "harbour").count
        > model.uses("mayor", "harbour", relation="and/or").count
    )


def test_a_collocate_is_given_as_written_and_needs_no_vector():
    lines = [
        *LINES * 3,
        *["It is in our best interest.", "Good luck to all."] * 3,
        "Hong Kong",
        "Hong Kong.",
    ]
    model = spembed.build(
        lines, language="en", patterns="schwartz2015", min_count=3, lemma_table={"best": "good"}
    )
    assert ("good", "best") in [(one.word, one.form) for one in model.collocates("interest")]
    assert [(one.word, one.score) for one in model.collocates("hong")] == [("kong", 14)]


def test_boilerplate_makes_no_collocate():
    lines = [f"w{n} and v{n} saw the big dog" for n in range(1100)]
    model = spembed.build([*lines, *["all the big rights are reserved"] * 300], **TINY_OPTIONS)
    assert model.uses("big").count == 1400
    assert {one.word: one.score for one in model.collocates("big")}.get("right") is None
    assert max(one.score for one in model.collocates("big")) == 14


def test_a_cut_quote_shows_it_and_a_broken_word_is_whole():
    body = (
        f'<p>An in-<lb break="no"/>\ngenious cat and dog.</p><p>{"so " * 200}odd {"so " * 200}</p>'
    )
    Path("a.xml").write_text(f'<TEI xmlns="http://www.tei-c.org/ns/1.0"><text>{body}</text></TEI>')
    model = spembed.build("a.xml", **TINY_OPTIONS)
    assert model.uses("cat")[0].before.split() == ["An", "ingenious"]
    (cut,) = model.uses("odd")
    assert cut.before.startswith("… so") and cut.after.endswith("so …")


def test_a_long_line_is_measured_once(monkeypatch):
    model = spembed.build([" ".join(LINES * 20)], **TINY_OPTIONS)
    measure, calls = indexed_text.IndexedText._find_starts, []
    monkeypatch.setattr(
        indexed_text.IndexedText, "_find_starts", lambda *a: calls.append(1) or measure(*a)
    )
    assert {use.word.lower() for use in model.uses("the", topn=200)} == {"the"}
    assert len(calls) == 1


def test_an_entry_points_to_its_forms_that_have_their_own(built):
    assert "states" in run_json(f"forms state -w {built.path}")["see_also"]
    assert "means" in run(f"uses mean -w {built.path}").stderr
    assert "double quotes" in run(f"uses armies -w {built.path}").stderr


def test_questions_past_a_limit_are_refused(tiny, monkeypatch):
    monkeypatch.setattr(indexed_text, "MAX_MATCHES", 20)
    refused("uses *", "more than 20", "more letters")
    assert run_json("uses '* and cats'")["count"] == 2
    refused("uses cat/NOUN", "/NOUN", "has none")
    refused("uses cat --sort up", "'up'", "left")
    refused("uses cat --by file,file,file", "3 fields")


@pytest.mark.parametrize(
    "command",
    ["uses cat", "uses cat --by file", "collocates cat", "similar cat", "antonyms hot", "forms cat",
     "expand cat", "explain cat dog", "find cat", "axis hot:cold", "models", "disk"],
)  # fmt: skip
def test_rows_come_as_a_table_whose_cells_stay_text(command):
    Path("=a.txt").write_text(TINY.replace("The Cats", "=SUM(1) Cats"))
    spembed.Workspace().build("=a.txt", language="en", **TINY_OPTIONS)
    header, *rows = csv.reader(io.StringIO(run(f"{command} --csv").stdout))
    assert rows and {len(row) for row in rows} == {len(header)}
    assert not [cell for row in rows for cell in row if re.match(r"[=+@]|-\D", cell)]
