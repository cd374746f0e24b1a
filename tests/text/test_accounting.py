"""A reader gives all of a file's text, or names what it left out."""

import gzip
import io
import json
import lzma
import tarfile
from pathlib import Path

import pytest
from support import TINY, TINY_FLAGS, lines_read, refused, run, run_json

from spembed.storage import unpacking
from spembed.storage.tables import read_pairs, read_word_list
from spembed.text import intake
from spembed.text.tokens.identifiers import is_identifier

PROSE = "It rained cats and dogs, as they say, all day.\nWe saw horses and cows.\n" * 20
ALTO = """<alto xmlns="http://www.loc.gov/standards/alto/ns-v3#"><Layout><TextBlock>
<TextLine><String CONTENT="cats"/><SP/><String CONTENT="and"/></TextLine>
<TextLine><String CONTENT="dogs"/></TextLine></TextBlock></Layout></alto>"""


def read(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return lines_read(Path(name))


@pytest.mark.parametrize(
    "start",
    ["Word, Text, Image\n", "id,text,year\n", "text\tnotes\n", "apple\npear\nplum\n" * 100],
    ids=["title", "header", "tabs", "index"],
)
def test_a_text_file_is_prose_whatever_it_starts_with(start):
    assert read("book.txt", start + PROSE)[-40:] == read("plain.txt", PROSE)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("page.html", "<!doctype html><title>x</title><article>cats and dogs</article>"),
        ("page.xml", ALTO),
        ("wiki_00", "<doc id=1>cats and dogs</doc>"),
        ("two.xz", lzma.compress(b"cats and ") + bytes(8) + lzma.compress(b"dogs")),
    ],
    ids=["no body", "alto", "one line", "padded xz"],
)
def test_text_that_is_easily_missed_is_read(name, content):
    assert read(name, content) == ["cats and dogs"]


def tar_of(*texts):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for number, text in enumerate(texts):
            member = tarfile.TarInfo(f"{number}.txt")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text))
    return packed.getvalue()


def test_a_tar_file_is_read_whole_or_named_as_damaged():
    whole = tar_of(b"cats and dogs", b"oak and elm")
    assert read("joined.tar", whole + tar_of(b"ash"))[1:] == ["oak and elm", "ash"]
    for damaged in (whole[:1024], whole[:1100], whole[:1024] + b"garbage!" + whole[1032:]):
        Path("bad.tar").write_bytes(damaged)
        refused(f"build bad.tar {TINY_FLAGS}", "bad.tar", "damaged")


def test_any_compressed_stream_has_the_limit(tiny, monkeypatch):
    monkeypatch.setattr(unpacking, "FREE_BYTES", 1 << 20)
    Path("bomb.gz").write_bytes(gzip.compress(b"a b\n" * (1 << 22)))
    for command in ("add bomb.gz", "build --terms bomb.gz"):
        refused(command, "bomb.gz", "unpack")


def test_the_summary_counts_and_names_what_was_skipped():
    Path("texts").mkdir()
    for number in range(30):
        Path(f"texts/{number}.txt").write_text(f"{TINY} {number}")
    Path("texts/copy.txt").write_text(f"{TINY} 0")
    Path("texts/hollow.html").write_text("<html><script>let a</script></html>")
    Path("texts/posts.jsonl").write_text('{"text": "oak and elm"}\n{"text": ""}\n{"id": 1}')
    Path("texts/thin.jsonl").write_text(json.dumps({"text": "Title", "body": PROSE}))
    for _ in range(2):  # The second time, nothing is read.
        result = run(f"build texts {TINY_FLAGS}")
        assert "32 file(s) read, 2 skipped; 2 record(s) read, 2 skipped" in result.stdout
        assert all(name in result.stderr for name in ("copy.txt", "hollow.html", "thin.jsonl"))
    skipped = run_json(f"build {TINY_FLAGS}")["input"]["skipped"]
    assert {Path(one["file"]).name for one in skipped} == {"copy.txt", "hollow.html"}


def test_long_files_that_start_alike_count_unless_they_end_alike(monkeypatch):
    monkeypatch.setattr(intake, "START_BYTES", 100)
    texts = [PROSE * 99 + "oak", PROSE * 99 + "elm", PROSE * 99 + "oak", "ash\n" + PROSE * 99]
    for number, text in enumerate(texts):
        Path(f"{number}.txt").write_text(text)
    lines = lines_read([Path(f"{number}.txt") for number in range(4)])
    assert [line for line in lines if len(line) == 3] == ["oak", "elm", "ash"]
    assert len(lines) == 3 * (40 * 99 + 1)


def test_the_options_of_reading_are_remembered():
    for name, review in (("a", TINY), ("b", "oak and elm")):
        Path(f"{name}.jsonl").write_text(json.dumps({"text": "wrong", "review": review}))
    words = run_json(f"build a.jsonl --field review {TINY_FLAGS}")["vocabulary"]
    assert run_json(f"build a.jsonl {TINY_FLAGS}")["vocabulary"] == words
    assert "--field review" in run("add b.jsonl").stderr
    assert run_json(f"build {TINY_FLAGS}")["vocabulary"] == words + 2


@pytest.mark.parametrize(
    "entries", [["word", "deed"], ["Athens, Georgia", "Paris"], ["Athens, Georgia", "Rome, Italy"]]
)
def test_a_word_list_keeps_each_entry_whole(entries):
    Path("words.txt").write_text("\n".join(entries))
    assert read_word_list(Path("words.txt"), "word list") == entries


def test_a_lemma_table_is_read_by_its_header():
    Path("lemmas.csv").write_text("lemma,form\nleave,left")
    assert read_pairs(Path("lemmas.csv"), "lemma table") == {"left": "leave"}


def test_codes_and_addresses_are_told_from_words():
    private = "a@b.cc www.x.de/a @handle intra.corp.com 550e8400-e29b-41d4 akiaiosfodnn7example"
    words = "covid-19 h1n1 3-methylglutaryl node.js u.s. c++ interleukin10 1920s-era"
    assert [word for word in f"{private} {words}".split() if is_identifier(word)] == private.split()
