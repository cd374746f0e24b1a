"""Documents and their fields."""

import json
from pathlib import Path

import pandas as pd
import pytest
from support import TINY_FLAGS, TINY_OPTIONS, contents, refused, run, run_json

import spembed

FIRST, SECOND = "oak and elm", "cats and dogs"
TEI = f"""<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc><titleStmt><title>Pets
</title><author><forename>A.</forename><surname>Reed</surname></author></titleStmt>
<publicationStmt><date>2020</date></publicationStmt><sourceDesc><bibl><date when="1851-03">March
</date></bibl></sourceDesc></fileDesc></teiHeader><text><p>{SECOND}</p></text></TEI>"""
JATS = f"""<article><front><article-meta><title-group><article-title>On <italic>pets</italic>
</article-title></title-group><pub-date><year>2014</year></pub-date></article-meta></front>
<body><p>{SECOND}</p></body></article>"""
RECORDS = [{"id": "a", "text": FIRST, "year": 1850}, {"id": "b", "text": SECOND, "year": 1851}]
FIELDS = {"id": "b", "year": "1851"}


def fields_of_cats():
    return run_json("explain cats dogs")["patterns"][0]["sources"][0].get("fields", {})


@pytest.mark.parametrize(
    ("name", "content", "fields"),
    [
        ("a.jsonl", "\n\n".join(map(json.dumps, RECORDS)), FIELDS),
        ("a.csv", f'id,text,year\na,"{FIRST}\nash",1850\n\nb,{SECOND},1851', FIELDS),
        ("wiki", f'<doc id="a">\n{FIRST}\n</doc>\n<doc id="b" year="1851">\n{SECOND}', FIELDS),
        ("a.vrt", '<text id="a">\nash\n<text id="b" year="1851">\ncats\nand\ndogs\n', FIELDS),
        ("a.xml", TEI, {"title": "Pets", "author": "A. Reed", "date": "1851-03", "year": "1851"}),
        ("a.nxml", JATS, {"title": "On pets", "year": "2014"}),
        ("a.txt", SECOND, {}),
    ],
    ids=lambda value: str(value)[:7],
)
def test_a_quote_has_the_fields_of_its_document(name, content, fields):
    Path(name).write_text(content)
    Path("first.txt").write_text("ash and elm")
    run(f"build first.txt {TINY_FLAGS}")
    run(f"add {name}")
    run(f"build {TINY_FLAGS}")
    assert fields_of_cats() == fields


def test_tables_in_memory_and_in_parquet_have_fields():
    pd.DataFrame(RECORDS).to_parquet("a.parquet")
    for corpus in (pd.DataFrame(RECORDS), "a.parquet"):
        spembed.Workspace().build(corpus, **TINY_OPTIONS)
        assert fields_of_cats() == FIELDS


def test_long_and_deep_fields_are_left_out_and_named():
    record = {"text": SECOND, "html": "x" * 201, "by": {"name": "Al", "home": {"town": "Ely"}}}
    Path("a.jsonl").write_text(json.dumps(record | {"tags": ["a", "b"], "file": "f"}))
    assert "'html', 'by.home'" in run(f"build a.jsonl {TINY_FLAGS}").stderr
    assert fields_of_cats() == {"by.name": "Al", "tags": "a; b", "record.file": "f"}


@pytest.fixture
def texts():
    Path("texts").mkdir()
    for number, text in enumerate([FIRST, SECOND, "ash and elm"]):
        Path(f"texts/t{number}.txt").write_text(text)


@pytest.mark.parametrize("spelling", ["t{}", "T{}.txt", "./texts/t{}.txt", "texts\\t{}.txt"])
def test_metadata_is_joined_by_file_name(texts, spelling):
    rows = [f"Whig {n};{spelling.format(n)}" for n in range(3)]
    Path("texts/fields.csv").write_text("\n".join(["My list;", "party;name", *rows]), "utf-16")
    run(f"build texts {TINY_FLAGS} --metadata texts/fields.csv")
    assert fields_of_cats() == {"party": "Whig 1"}


def test_metadata_is_joined_by_id_to_a_corpus_that_was_read_before():
    Path("a.jsonl").write_text("\n".join(map(json.dumps, RECORDS)))
    Path("fields.tsv").write_text("shop\tid\nEly\ta\nBath\tb")
    run(f"build a.jsonl {TINY_FLAGS}")
    run(f"build {TINY_FLAGS} --metadata fields.tsv")
    assert fields_of_cats() == FIELDS | {"shop": "Bath"}


@pytest.mark.parametrize(
    ("table", "causes"),
    [
        ("file,year\nt0,1\nx1,2\nx2,3", ["1 of 3", "'x1'", "t1.txt"]),
        ("file,year\nt0,1\nt1,2\nt2,3\nt1.txt,4", ["twice", "line 3", "line 5"]),
        ("t0\nt1", ["no metadata table"]),
    ],
)
def test_metadata_that_does_not_fit_is_refused(tiny, texts, table, causes):
    Path("fields.csv").write_text(table)
    before = contents(".")
    refused(f"build texts {TINY_FLAGS} --metadata fields.csv", "fields.csv", *causes)
    assert contents(".") == before
