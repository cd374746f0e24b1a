"""Nothing that a person decided is lost, however their spreadsheet saved it."""

import csv
import json
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import FIELD_TEXT, TINY_OPTIONS, refused, run

import spembed
from spembed.thesaurus.review import COLUMNS
from spembed.thesaurus.review_file import ReviewFile
from spembed.thesaurus.spreadsheets import may_show

COMMAND = "thesaurus out.json --review review.tsv"


def read_rows(delimiter="\t"):
    with Path("review.tsv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def save_rows(rows, delimiter="\t", encoding="utf-8"):
    with Path("review.tsv").open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, [*rows[0]], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


def entries(word):
    return [entry["word"] for entry in json.loads(Path("out.json").read_text()).get(word, [])]


@pytest.fixture
def rows():
    spembed.Workspace().build(FIELD_TEXT, recipe="hybrid", **TINY_OPTIONS)
    run(COMMAND)
    return read_rows()


def row_of(rows, word):
    return next(row for row in rows if row["word"] == word and row["kind"] != "related")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("delimiter", "encoding"), [("\t", "utf-16"), (";", "utf-8-sig"), (",", "utf-8")]
)
def test_decisions_survive_a_spreadsheet_more_text_and_a_rebuild(rows, delimiter, encoding):
    assert "(PCR)" in row_of(rows, "pcr")["evidence"] and row_of(rows, "pcr")["word_count"] == "3"
    row_of(rows, "pcr")["decision"] = "Reject"
    row_of(rows, "sept1").update(word="01-Sep", decision="no")
    edited = [
        row | {"my note": "kept"}
        for row in [{"word": "Cat", "entry": "feline", "decision": "accept"}, *rows]
    ]
    save_rows(edited[::-1], delimiter, encoding)
    spembed.Workspace().add(["A green fluorescent protein (GFP) glows."] * 3)
    spembed.Workspace().build(recipe="hybrid", **TINY_OPTIONS)
    run(COMMAND)
    assert "polymerase chain reaction" not in entries("pcr") and "feline" in entries("cat")
    assert "septin 1" not in entries("sept1")
    after = read_rows(delimiter)
    assert row_of(after, "gfp")["new"] == "new" != row_of(after, "lof")["new"]
    assert row_of(after, "sept1")["decision"] == "reject"
    assert sum(row["my note"] == "kept" for row in after) == len(edited)


@pytest.mark.parametrize(
    ("added", "causes"),
    [
        ("maybe\tcat\tfeline", ["'maybe'"]),
        ("accept\t02-Sep\tseptin 2", ["02-sep", "date"]),
        ("accept\tcat\t", ["empty"]),
        ("accept\tcat\tfeline\nreject\tCat\tfeline", ["both accepted and rejected"]),
    ],
)
def test_a_row_that_cannot_be_read_is_named_and_the_file_kept(rows, added, causes):
    text = Path("review.tsv").read_text() + added
    Path("review.tsv").write_text(text)
    refused(COMMAND, f"review.tsv, line {text.count(chr(10)) + 1}", *causes)
    assert Path("review.tsv").read_text() == text


def test_another_file_is_never_taken_for_a_review(tiny):
    refused("thesaurus out.json --review tiny.txt", "tiny.txt is no review file")
    refused("thesaurus same.tsv --review same.tsv", "would replace the review")


def test_without_its_keys_undecided_rows_stay_so(rows):
    save_rows([{name: cell for name, cell in row.items() if name != "key"} for row in rows])
    run(COMMAND)
    assert {row["decision"] for row in read_rows()} == {""}


def test_a_spreadsheet_that_saves_older_rows_erases_no_decision(rows):
    file = ReviewFile(Path("review.tsv"), str.lower)
    file.decide("cat", "feline", "accept", "synonym")
    file.decide("pcr", "polymerase chain reaction", "reject", "abbreviation")
    for word in ("lof", "sept1"):  # The spreadsheet stays open, and saves twice.
        row_of(rows, word)["decision"] = "reject"
        save_rows(rows)
        run(COMMAND)
        assert "feline" in entries("cat") and "polymerase chain reaction" not in entries("pcr")
        assert row_of(rows, word)["entry"] not in entries(word)
    save_rows([row for row in read_rows() if row["entry"] != "feline"])
    run(COMMAND)
    assert "feline" not in entries("cat")


def test_a_save_during_an_update_is_kept(rows):
    row_of(rows, "lof")["decision"] = "reject"
    saves = [lambda: None, lambda: save_rows(rows)]
    ReviewFile(Path("review.tsv"), str.lower).update(lambda _: saves.pop()())
    assert row_of(read_rows(), "lof")["decision"] == "reject" and not saves


def test_a_decision_covers_both_directions_and_all_forms(rows):
    assert "behavior" in entries("behaviour") and "behaviours" in entries("behaviors")
    save_rows([{"decision": "reject", "word": "behaviours", "entry": "behaviors"}])
    run(COMMAND)
    assert not any(map(entries, ("behaviour", "behavior", "behaviours", "behaviors")))


def test_an_accepted_entry_that_no_analyser_takes_is_named(rows):
    save_rows([{"decision": "accept", "word": "lof", "entry": "loss of function"}])
    assert "loss of function" in run("thesaurus rules.txt --review review.tsv").stderr


def test_decisions_come_back_from_libreoffice(rows):
    if not shutil.which("soffice"):
        pytest.skip("needs LibreOffice")
    for number, row in enumerate(rows):
        row["decision"] = ("accept", "reject")[number % 2]
    save_rows(rows)
    office = [
        "soffice",
        "--headless",
        f"-env:UserInstallation={Path('profile').absolute().as_uri()}",
    ]
    text = "Text - txt - csv (StarCalc):9,34,76,1,,1033,false,true"
    subprocess.run([*office, f"--infilter={text}", "--convert-to", "ods", "review.tsv"], check=True)
    Path("review.tsv").unlink()
    subprocess.run([*office, "--convert-to", f"tsv:{text}", "review.ods"], check=True)
    run(COMMAND)
    before, after = ({row["key"]: row["decision"] for row in some} for some in (rows, read_rows()))
    assert before.items() <= after.items()


def decisions():
    return {(row["word"], row["entry"]): row["decision"] for row in read_rows() if row["decision"]}


def test_rows_with_capitals_stay_undecided_after_a_plain_rebuild():
    text = [*FIELD_TEXT, *["The World Health Organization (WHO) met."] * 3]
    for keep_case in (True, True, False):
        spembed.Workspace().build(text, keep_case=keep_case, **TINY_OPTIONS)
        run(COMMAND)
        assert not decisions() and len(read_rows()) > 5


@pytest.mark.parametrize("keys", ["left behind", "cleared", "of an earlier release"])
def test_a_sort_without_the_keys_decides_nothing(rows, keys):
    row_of(rows, "sept1").update(word="1-Sep", decision="reject")
    old = [row["key"] for row in rows]
    old = [re.sub("^key-[^ ]+", "key3", key) for key in old] if keys.endswith("release") else old
    if keys == "cleared":
        row_of(rows, "1-Sep")["word"] = "sept1"
    save_rows([r | {"key": k * (keys != "cleared")} for r, k in zip(rows[::-1], old, strict=True)])
    run(COMMAND)
    assert decisions() == {("sept1", "septin 1"): "reject"} and len(read_rows()) == len(rows)


@pytest.mark.slow
@pytest.mark.parametrize("typed", ["covid-19", "1984", "true", "mp3", "'1-2-3"])
def test_what_is_typed_over_an_entry_is_what_was_decided(rows, typed):
    row_of(rows, "pcr").update(entry=typed, decision="accept")
    save_rows(rows)
    for _ in range(2):
        run(COMMAND)
        assert decisions() == {("pcr", typed): "accept"} and typed.lstrip("'") in entries("pcr")


@pytest.mark.parametrize(
    ("word", "cell", "is_same"),
    [
        *(("sept1", cell, True) for cell in ("01-Sep", "Sep-01", "9/1/2026", "01. Sep", "01-set")),
        *(("2e5", "2.00E+05", True), ("007", "7", True), ("café", "caf?", True)),
        *(("sept1", "02-Sep", False), ("cat", "???", False), ("flu", "covid-19", False)),
    ],
)
def test_a_cell_stands_for_a_word_only_if_a_spreadsheet_makes_that_of_it(word, cell, is_same):
    assert may_show(word, cell) == is_same


def test_a_row_that_was_added_waits_for_its_decision(rows):
    save_rows([*rows, {"word": "Cat", "entry": "feline"}])
    for _ in range(2):
        run(COMMAND)
        assert "feline" not in entries("cat") and row_of(read_rows(), "Cat")["entry"] == "feline"


def test_a_decision_from_an_open_sheet_outlasts_an_undo_in_the_page(rows):
    file, row = ReviewFile(Path("review.tsv"), str.lower), row_of(rows, "pcr")
    for decision in ("reject", ""):
        file.decide("pcr", row["entry"], decision, "abbreviation")
    row["decision"] = "reject"
    save_rows(rows)
    run(COMMAND)
    assert decisions() == {("pcr", row["entry"]): "reject"}


@pytest.mark.parametrize("is_stale", [True, False])
def test_a_sheet_of_only_three_columns_keeps_the_pages_decisions(rows, is_stale):
    file = ReviewFile(Path("review.tsv"), str.lower)
    for entry in ("feline", "kitty"):
        file.decide("cat", entry, "accept", "synonym")
    rows = rows if is_stale else [row for row in read_rows() if row["entry"] != "feline"]
    save_rows([{name: row[name] for name in ("entry", "word", "decision")} for row in rows])
    run(COMMAND)
    assert set(entries("cat")) == {"kitty", *["feline"] * is_stale}


@pytest.mark.slow
def test_notes_survive_wherever_they_stand(rows):
    pcr = row_of(rows, "pcr")
    rows = [row | {"notes": ""} for row in rows]
    rows += [pcr | {"notes": "first note"}, pcr | {"notes": "second note"}, {"notes": "third note"}]
    row_of(rows, "lof").update(evidence="fourth note", new="fifth note", kind="spelling")
    save_rows(rows)
    above = "Ask the lab; then decide.\n\n" * 10
    Path("review.tsv").write_text(above + Path("review.tsv").read_text())
    for text in (FIELD_TEXT, FIELD_TEXT[:10], FIELD_TEXT):
        spembed.Workspace().build(text, **TINY_OPTIONS)
        run(COMMAND)
        saved = Path("review.tsv").read_text("utf-8-sig")
        assert saved.startswith(above) and saved.count(" note") == 5
        assert "\tlof\tloss of function\tspelling\t" in saved
        assert ("endoplasmic" in saved) == (text is FIELD_TEXT)


PAIRS = [("pcr", "polymerase chain reaction"), ("lof", "loss of function"), ("cat", "feline")]
PAIRS += [("sept1", "septin 1"), ("dog", "covid-19")]
_changes = st.dictionaries(
    st.sampled_from(PAIRS), st.sampled_from(["accept", "reject", ""]), max_size=3
)
_dropped = st.sets(st.sampled_from(["key", "kind", "evidence", "new", "confidence"]))
_steps = st.one_of(
    st.tuples(st.just("page"), _changes),
    st.tuples(st.just("save"), _changes, _dropped, st.booleans()),
    st.tuples(st.sampled_from(["open", "rebuild", "run"])),
)


@pytest.mark.slow
@settings(max_examples=150)
@given(steps=st.lists(_steps, max_size=12))
def test_no_decision_is_lost_or_invented(steps):
    Path("review.tsv").unlink(missing_ok=True)
    models, expected = list(_models()), {}

    def run_thesaurus():
        found = models[0].thesaurus(review="review.tsv")
        assert decisions() == {pair: one for pair, one in expected.items() if one}
        for word, entry in PAIRS:
            marks = {e.confirmed_by for e in found.get(word, []) if e.word == entry}
            assert marks <= {"accept": {"review"}, "reject": set()}.get(
                expected.get((word, entry)), {"text"}
            )
            assert marks or expected.get((word, entry)) != "accept"

    run_thesaurus()
    sheet, page = read_rows(), ReviewFile(Path("review.tsv"), str.lower)
    for action, *how in steps:
        if action == "page":
            for pair, decision in how[0].items():
                page.decide(*pair, decision, "synonym")
                expected[pair] = decision
        elif action == "save":
            for pair, decision in how[0].items():
                row = next((r for r in sheet if (r["word"], r["entry"]) == pair), None)
                if row is None:
                    sheet.append(row := {"word": pair[0], "entry": pair[1], "decision": ""})
                if row["decision"] != decision:
                    row["decision"] = expected[pair] = decision
            keys = [row.get("key", "") for row in sheet]
            moved = sorted(sheet, key=lambda row: row["entry"])
            moved = (
                [row | {"key": key} for row, key in zip(moved, keys, strict=True)]
                if how[2]
                else moved
            )
            save_rows(
                [
                    {name: row.get(name, "") for name in COLUMNS if name not in how[1]}
                    for row in moved
                ]
            )
            run_thesaurus()  # Two saves with nothing between them are one.
        elif action == "open":
            sheet = read_rows()
        else:
            models = [*models[1:], models[0]] if action == "rebuild" else models
            run_thesaurus()
    run_thesaurus()


@cache
def _models():
    return [spembed.build(text, **TINY_OPTIONS) for text in (FIELD_TEXT, FIELD_TEXT[:14])]
