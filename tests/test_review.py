"""Nothing that a person decided is lost, however their spreadsheet saved it."""

import csv
import json
import shutil
import subprocess
from pathlib import Path

import pytest
from support import FIELD_TEXT, TINY_OPTIONS, refused, run

import spembed
from spembed.thesaurus.review_file import ReviewFile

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


@pytest.mark.parametrize(
    ("delimiter", "encoding"), [("\t", "utf-16"), (";", "utf-8-sig"), (",", "utf-8")]
)
def test_decisions_survive_a_spreadsheet_more_text_and_a_rebuild(rows, delimiter, encoding):
    assert "(PCR)" in row_of(rows, "pcr")["evidence"] and row_of(rows, "pcr")["word_count"] == "3"
    row_of(rows, "pcr")["decision"] = "Reject"
    row_of(rows, "sept1").update(word="01-Sep", decision="no")
    edited = [row | {"my note": "kept"} for row in [{"word": "Cat", "entry": "feline"}, *rows]]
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
