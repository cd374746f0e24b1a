"""The same words give the same tokens, however they were saved."""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import textwrap
import unicodedata
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet
from support import TINY, TINY_FLAGS, lines_read, refused, run, run_json
from xopen import xopen

from spembed import SpembedError
from spembed.text.formats import layout, records
from spembed.text.formats.layout import without_colours

LINES = ["The café's naïve owner - and his wife, of course.", 'She said "cats and dogs" twice.']
TEXT = "\n".join(LINES) + "\n"
TOKENS = [
    "the café's naïve owner - and his wife , of course .",
    'she said " cats and dogs " twice .',
]


def table(separator=",", header="text", title=""):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows([["id", header], *enumerate(LINES)])
    return title + out.getvalue()


def json_lines(key="text"):
    return "".join(json.dumps({"id": "skip me", key: line}) + "\n" for line in LINES)


def zstd(data):
    out = io.BytesIO()
    with xopen(out, "wb", format="zst", threads=0) as packed:
        packed.write(data)
    return out.getvalue()


def saved(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(name)


FORMS = {
    "bom.txt": TEXT.encode("utf-8-sig"),
    "utf-16.txt": TEXT.encode("utf-16"),
    "utf-16-be.txt": ("\ufeff" + TEXT).encode("utf-16-be"),
    "coloured.log": TEXT.replace(" ", "\x1b[0m \x1b[1;32m").encode(),
    "windows.txt": TEXT.replace("'", "’").encode("cp1252"),
    "crlf.txt": TEXT.replace("\n", "\r\n"),
    "cr.txt": TEXT.replace("\n", "\r"),
    "nfd.txt": unicodedata.normalize("NFD", TEXT),
    "capitals.txt": TEXT.upper(),
    "curly.txt": TEXT.replace("'", "’").replace('"c', "“c").replace('s"', "s”"),
    "dash.txt": TEXT.replace(" - ", "—"),
    "hyphens.txt": TEXT.replace(" - ", "--"),
    "spaces.txt": TEXT.replace(" and ", "\u00a0and\u2009").replace(" of", "\u202fof"),
    "soft-hyphen.txt": TEXT.replace("owner", "own\u00ader"),
    "no-final-newline.txt": TEXT.strip(),
    "gzip.txt": gzip.compress(TEXT.encode()),
    "members.gz": gzip.compress(TEXT.encode()[:8]) + gzip.compress(TEXT.encode()[8:]),
    "bzip2.gz": bz2.compress(TEXT.encode()),
    "xz": lzma.compress(TEXT.encode()),
    "zstd.dat": zstd(TEXT.encode()),
    "plain.gz": TEXT,
    "records.jsonl": json_lines(),
    "records.txt": json_lines("TEXT"),
    "records.jsonl.gz": gzip.compress(json_lines().encode()),
    "array.json": json.dumps([{"text": line} for line in LINES], indent=2),
    "array.jsonl": json.dumps([{"text": line} for line in LINES], indent=2),
    "comma.csv": table(header="Text"),
    "semicolon.csv": table(";", title="My export\r\n\r\n").encode("cp1252"),
    "late-header.csv": table(title="\n" * 50),
    "bar.csv": table("|"),
    "excel.txt": table("\t").encode("utf-16"),
    "unquoted.tsv": "text\tid\n" + "".join(f"{line}\t1\n" for line in LINES),
    "line-break.csv": 'id,text\n1,"' + TEXT.strip().replace('"', '""') + '"\n',
    "wiki_00": f'<doc id="1" url="u" title="Café">\n{TEXT}</doc>\n',
}


@pytest.mark.parametrize("name", FORMS)
def test_a_form_gives_the_clean_tokens(name):
    assert lines_read(saved(name, FORMS[name])) == TOKENS


def test_parquet_is_read():
    parquet.write_table(pa.table({"id": [1, 2, 3], "Text": [*LINES, None]}), "rows.parquet")
    assert lines_read("rows.parquet") == TOKENS
    refused("extract-patterns rows.parquet --field body", "'body'", "'id', 'Text'")


@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", table(header="body")), ("a.jsonl", json_lines("body"))]
)
def test_another_column_must_be_named(name, content):
    assert lines_read(saved(name, content), field="body") == TOKENS
    refused(f"extract-patterns {name}", name, "'id', 'body'", "--field")


def test_any_encoding_can_be_named():
    assert lines_read(saved("a.txt", "Кошки и собаки".encode("koi8-r")), encoding="koi8-r") == [
        "кошки и собаки"
    ]


def test_a_stray_byte_costs_a_warning_and_nothing_else(caplog):
    lines = lines_read(saved("a.txt", TEXT.encode() * 2000 + b"\xff\n" + TEXT.encode()))
    assert [line for line in lines if line != "\ufffd"] == TOKENS * 2001
    assert "a.txt: replaced 1 byte" in caplog.text


def test_a_corpus_on_one_line_is_read_whole():
    assert lines_read(saved("a.txt", "cats and dogs " * 50_000), shard_bytes=100_000) == [
        " ".join(["cats and dogs"] * 50_000)
    ]


def test_an_iterable_is_read_once():
    assert lines_read(iter(LINES)) == lines_read(line.split() for line in TOKENS) == TOKENS
    with pytest.raises(SpembedError, match="Sentence 2 is 'None'"):
        lines_read(["fine", None])


def test_wrapped_text_is_unwrapped_unless_that_is_refused(caplog):
    paragraphs = [" ".join(LINES * 15)] * 2
    saved("book.txt", "\r\n\r\n".join("\r\n".join(textwrap.wrap(p, 60)) for p in paragraphs))
    assert lines_read("book.txt", unwrap=True) == [" ".join(TOKENS * 15)] * 2
    assert "--unwrap" not in caplog.text
    assert lines_read("book.txt") == [" ".join(TOKENS * 15)] * 2 and "unwrap=False" in caplog.text
    assert len(lines_read("book.txt", unwrap=False)) > 20


@given(st.lists(st.text("a \n", max_size=6), max_size=6))
def test_unwrapping_does_not_depend_on_blocks(blocks):
    def words(pieces):
        return "".join(layout.unwrap_stream(pieces)).replace(" ", "")

    assert words(blocks) == words(["".join(blocks)])


def test_a_folder_is_taken_as_it_is():
    saved("texts/a.txt", TINY)
    for name, content in {
        ".hidden": "secret and words",
        "empty.txt": "",
        "photo.png": b"\x89PNG\r\n\x1a\n\0\0",
        "paper": b"%PDF-1.7 stream and stuff",
        "program": bytes(range(256)),
    }.items():
        saved(f"texts/sub/{name}", content)
    os.symlink("..", "texts/sub/loop")
    os.symlink("gone", "texts/broken")
    command = f"build texts {TINY_FLAGS} -w texts/work"
    notes = run(command).stderr
    for reason in (
        "hidden",
        "empty",
        "an image",
        "a PDF",
        "binary data",
        "another name or link",
        "broken link",
    ):
        assert reason in notes
    assert lines_read("texts") == lines_read("texts/a.txt")
    saved("texts/b.txt", "cats and dogs")
    assert "texts/work: a spembed workspace" in run(command).stderr
    assert run_json("explain cats dogs -w texts/work")["count"] == 4


@pytest.mark.slow
def test_thousands_of_tiny_files_do_not_run_together():
    for number in range(2000):
        saved(f"texts/{number}.txt", f"{number} cats and")
    assert lines_read("texts") == sorted(f"{n} cats and" for n in range(2000))


BROKEN = {
    "cut.gz": (gzip.compress(TINY.encode())[:-30], "cut short"),
    "cut.bz2": (bz2.compress(TINY.encode())[:-30], "cut short"),
    "cut.xz": (lzma.compress(TINY.encode())[:-30], "cut short"),
    "cut.zst": (zstd(TINY.encode())[:-30], "cut short"),
    "book.docx": (b"PK\x03\x04 and more", "cut short"),
    "bad.jsonl": (json_lines() + '{"text": "cut', "line 3"),
    "deep.jsonl": ('{"text": ' + "[" * 100_000, "nests JSON deeper"),
    "open-quote.csv": ('id,text\n1,"never closed\n2,more\n', "line 2"),
    "ragged.csv": ("id,text\n1,cats, and dogs\n", "line 2"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_file_is_named(name):
    saved(name, BROKEN[name][0])
    refused(f"extract-patterns {name}", name, BROKEN[name][1])


def test_a_record_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(records, "MAX_RECORD_CHARACTERS", 1000)
    saved("a.jsonl", json_lines() + json.dumps({"text": "word " * 300}))
    refused("extract-patterns a.jsonl", "line 3", "1,000 characters")


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
def test_a_record_too_large_for_the_budget_is_refused(name):
    text = "word\n" * 1_000_000
    saved(name, json.dumps({"text": text}) if "json" in name else f'id,text\n1,"{text}"')
    refused(f"extract-patterns {name} --memory 700M", name, "4,369,066 characters")


def test_a_huge_term_list_is_refused_before_the_work(tiny):
    Path("terms.txt").write_text("a b\n" * 1_200_000)
    refused("build --terms terms.txt", "1,200,000 lines", "1,000,000")
    Path("terms.txt").write_text("a b\n" * 50_000)
    refused("build --terms terms.txt --memory 690M", "too small", "Give --memory")


def test_colour_codes_go_wherever_a_block_ends():
    text = "a \x1b[1;32mred\x1b[0m\x1b[K cat \x1b["
    for cut in range(len(text)):
        assert "".join(without_colours([text[:cut], text[cut:]])) == "a red cat \x1b["
