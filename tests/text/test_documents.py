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


@pytest.mark.slow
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


@pytest.fixture
def numbered():
    """Files 1.txt to 12.txt, of which the third has the cats."""
    Path("texts").mkdir()
    for number in range(1, 13):
        Path(f"texts/{number}.txt").write_text(SECOND if number == 3 else f"{FIRST} {number}")
    return f"build texts {TINY_FLAGS} --metadata fields.csv"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("header", "row", "key"),
    [
        ('"","file","year"', '"{0}","{1}.txt",{2}', "file"),
        ('"file","year"', '"{0}","{1}.txt",{2}', "file"),
        (",Source,Details\nn,file,year", "{0},{1},{2}", "file"),
        (",doc,year", "{0},{1},{2}", "doc"),
        ("id,filename,year", "{0},{1},{2}", "filename"),
        ("user_id,doc,year", "{0},{1},{2}", "doc"),
    ],
)
def test_the_key_column_is_chosen_by_its_name_and_is_named(numbered, header, row, key):
    rows = (row.format(n, 13 - n, 1913 - n) for n in range(1, 13))
    Path("fields.csv").write_text("\n".join([header, *rows]))
    assert f"joined on its column '{key}'" in run(numbered).stdout
    assert fields_of_cats()["year"] == "1903"


def test_two_columns_that_could_be_the_key_are_refused(numbered):
    Path("fields.csv").write_text("\n".join(["rank,doc", *(f"{n},{13 - n}" for n in range(1, 13))]))
    refused(numbered, "'rank'", "'doc'", "`file`")


def test_another_id_is_a_field_and_a_table_replaces_what_it_gave():
    rows = [
        {"id": 1, "text": FIRST, "user_id": 2},
        {"id": 2, "text": SECOND, "user_id": 1, "year": 5},
    ]
    Path("a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run(f"build a.jsonl {TINY_FLAGS}")
    own = {"id": "2", "user_id": "1", "year": "5"}
    for table, added in [
        ("user_id,id,shop,year\n2,1,Ely,1\n1,2,Bath,2", {"shop": "Bath", "year": "2"}),
        ("user_id,id,shop,year\n2,1,Ely,1\n1,2,,", {}),
        ("id,town\n1,Ely\n2,Wells", {"town": "Wells"}),
        ("id,town\n1,Ely", {}),
    ]:
        Path("fields.csv").write_text(table)
        run(f"build {TINY_FLAGS} --metadata fields.csv")
        assert fields_of_cats() == own | added


def test_each_text_of_a_tei_corpus_is_a_document_with_its_own_header():
    def text(author, date, words):
        header = f"<titleStmt><author>{author}</author></titleStmt><creation>{date}</creation>"
        return f"<TEI><teiHeader>{header}</teiHeader>\n<text><p>{words}</p></text></TEI>"

    ids = "".join(f"<idno>https://example.org/{'x' * 90}{n}</idno>" for n in range(3))
    texts = (
        text("Ovid", '<date when="0008"/>', FIRST),
        text(f"Cicero{ids}", '<date when="-0044"/>', SECOND),
    )
    Path("a.xml").write_text(f"<teiCorpus><teiHeader/>\n{texts[0]}\n{texts[1]}</teiCorpus>")
    model = spembed.Workspace().build("a.xml", **TINY_OPTIONS)
    assert fields_of_cats() == {"author": "Cicero", "date": "-0044", "year": "-44"}
    assert [(use.before, use.line) for use in model.uses("and", where="year<0")] == [("cats ", 5)]
    assert [group.value for group in model.uses("and", by="author").groups] == ["Cicero", "Ovid"]
