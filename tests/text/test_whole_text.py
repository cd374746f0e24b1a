"""No reader guesses text away, reads it twice, or cuts a word in two."""

import io
import json
import os
import random
import textwrap
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet
from support import TINY, TINY_FLAGS, TINY_OPTIONS, arrays, lines_read, run, run_json
from test_formats import zipped
from test_inputs import saved

import spembed
from spembed.text.formats.layout import as_written
from spembed.text.formats.wrapping import unwrap_if_wrapped
from spembed.text.tokens.normaliser import Tokenization
from spembed.text.tokens.tokenizer import tokenize


def built(name, content, **options):
    return spembed.build(saved(name, content), **TINY_OPTIONS | options)


def test_short_chinese_reviews_are_prose():
    pytest.importorskip("rjieba")
    reviews = [
        f"{a}{b}" for a in ("质量", "价格", "服务", "味道") for b in ("很好", "不错", "一般")
    ]
    model = built("a.txt", "\n".join(reviews), patterns=["X 和 Y"])
    assert model.uses("质量").count == 3 and model.uses("不错").count == 4


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_a_small_table_whose_rows_are_numbered_is_a_table(name):
    rows = "id\tlabel\ttext\n1\tPOS\tcats and dogs\n2\tNEG\toak and elm\n3\tPOS\tash and fir\n"
    assert lines_read(saved(name, rows)) == ["cats and dogs", "oak and elm", "ash and fir"]


def test_columns_that_nothing_declares_are_kept_whole_and_named(caplog):
    rows = "".join(f"good{n}\t{'AB'[n % 2]}\n" for n in range(12))
    assert lines_read(saved("a.txt", rows))[:2] == ["good0 a", "good1 b"] and ".vert" in caplog.text
    assert lines_read(saved("a.vert", rows))[0].startswith("good0 good1")


@pytest.mark.parametrize(
    ("label", "codec", "word"),
    [
        *(("gb2312", "gb18030", "朱镕基€𠀀"), ("shift_jis", "cp932", "髙橋①")),
        *(
            ("euc-kr", "cp949", "똠방각하"),
            ("us-ascii", "cp1252", "café’s"),
            ("latin1", "cp1252", "œuf"),
        ),
    ],
)
def test_a_declared_encoding_is_read_as_browsers_read_it(label, codec, word):
    expected = lines_read([f"before {word} after"])
    page = f'<html><meta charset="{label}"><p>before {word} after</p>'
    mail = f"From: a@example.org\nContent-Type: text/plain; charset={label}\n\nbefore {word} after"
    for name, content in (("a.html", page), ("a.eml", mail)):
        assert lines_read(saved(name, content.encode(codec))) == expected


def test_every_member_of_an_archive_is_read_or_counted():
    chapters = {"a.xml": "<html><p>cats and dogs</p></html>", "b.HTML": "<p>oak and elm</p>"}
    saved("a.epub", zipped(**chapters, **{"META-INF/container.xml": "<a>no</a>"}))
    assert lines_read("a.epub") == ["cats and dogs", "oak and elm"]
    saved("two.zip", zipped(a="oak and elm") + zipped(b="cats and dogs"))
    (skipped,) = run_json(f"build two.zip {TINY_FLAGS}")["input"]["skipped"]
    assert "another zip" in skipped["reason"]


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["\n", ""])
def test_of_a_file_that_has_grown_only_the_new_lines_are_added(ending):
    workspace, text = spembed.Workspace(), TINY.strip()
    workspace.build(saved("log.txt", text + ending), **TINY_OPTIONS)
    for more in ("oak and elm", "cats and dogs", "cats and dogs"):
        workspace.add(saved("log.txt", (text := f"{text}\n{more}") + ending))
    assert "already in the corpus" in run("add log.txt").stderr
    workspace.remove("hybrid-beta10")  # The new model would be rotated onto it.
    grown, whole = workspace.build(**TINY_OPTIONS), spembed.build("log.txt", **TINY_OPTIONS)
    assert grown.uses("and", topn=None) == whole.uses("and", topn=None)
    assert arrays(grown)["vectors.sp.npy"] == arrays(whole)["vectors.sp.npy"]


def test_grown_records_keep_their_fields_and_a_rewritten_file_is_all_new():
    def records(*years):
        return "".join(json.dumps({"text": f"oak and elm {y}", "year": y}) + "\n" for y in years)

    workspace = spembed.Workspace()
    workspace.build(saved("a.jsonl", records(1, 2)), **TINY_OPTIONS)
    saved("a.jsonl", records(1, 2, 3, 4))
    assert run_json("add a.jsonl")["input"]["records"] == 4
    workspace.add(saved("a.jsonl", records(5, 6, 7, 8, 9)))
    uses = workspace.build(**TINY_OPTIONS).uses("elm")
    assert [(u.after, u.fields["year"]) for u in uses] == [(f" {n}", str(n)) for n in range(1, 10)]


def test_the_options_of_an_add_hold_for_its_own_paths():
    for name in "ab":
        saved(f"{name}.csv", f"title,text\ntitle{name} and elm,text{name} and oak\n")
    run(f"build a.csv {TINY_FLAGS}")
    run("add b.csv --field title")
    assert "--field title" in run("add b.csv").stderr
    run(f"build a.csv {TINY_FLAGS}")
    assert sorted(spembed.Workspace().load()) == ["and", "oak", "texta"]


def test_a_folder_is_read_whatever_its_suffixes_and_inodes(monkeypatch):
    saved("in/a.ass", "[Script Info]\nDialogue: 0,0:00:01.00,0:00:02.00,D,,0,0,0,,cats and dogs.\n")
    saved("in/corpus.au", "oak and elm")
    stat = Path.stat

    def without_inode(path, **options):
        found = stat(path, **options)
        times = {name: getattr(found, name) for name in ("st_mtime_ns", "st_ctime_ns")}
        return os.stat_result([found[0], 0, *found[2:]], times)

    monkeypatch.setattr(Path, "stat", without_inode)
    assert lines_read("in") == ["cats and dogs .", "oak and elm"]


def tei(body):
    return f"<TEI><text><p>{body}</p></text></TEI>"


CELL = "<TableCell><TextLine><TextEquiv><Unicode>salt and pepper</Unicode></TextEquiv></TextLine>"
MARKUP = {
    "table.xml": f"<PcGts><Page><TableRegion>{CELL}</TableCell></TableRegion></Page></PcGts>",
    "readings.xml": tei("<app><rdg>salt</rdg><rdg>silt</rdg></app> and pepper"),
    "groups.xml": tei(
        "<app><rdgGrp><rdg>salt</rdg><rdg>a</rdg></rdgGrp><rdg>b</rdg></app> and pepper"
    ),
    "choice.xml": tei("<choice><unclear>salt</unclear><unclear>silt</unclear></choice> and pepper"),
    "note.html": '<p>salt<sup><a href="#n3">3</a></sup> and<sup><b>[4]</b></sup> pepper</p>',
    "feed.xml": "<rss><title><![CDATA[s&#97;lt and p&#x65;pper]]></title></rss>",
    "a.vert": "s&#97;lt\tNN\nand\tCC\npepper\tNN\n",
}


@pytest.mark.parametrize("name", MARKUP)
def test_markup_gives_one_reading_of_all_its_text(name):
    assert lines_read(saved(name, MARKUP[name])) == ["salt and pepper"]


def test_a_token_that_a_line_breaks_has_one_lemma():
    words = '<w lemma="yonder">the<lb break="no"/>re</w> <w>and</w> <w lemma="re">re</w> <w>the</w>'
    model = built("a.xml", tei(words), language="und")
    assert model.forms("yonder") == [("there", 1)] and model.forms("the") == [("the", 1)]


def test_parquet_with_nanoseconds_needs_no_pandas():
    times = pa.array([1_600_000_000_000_000_001], pa.timestamp("ns"))
    nested = pa.StructArray.from_arrays([times], ["at"])
    parquet.write_table(
        pa.table({"text": ["cats and dogs"], "at": times, "by": nested}), "a.parquet"
    )
    (use,) = spembed.build("a.parquet", **TINY_OPTIONS).uses("cats", where="at=2020-09-13")
    assert use.fields == dict.fromkeys(["at", "by.at"], "2020-09-13 12:26:40")


def test_traditional_chinese_is_cut_into_its_words():
    pytest.importorskip("rjieba")
    model = built("a.txt", "臺灣學習國際關係\n我喜欢学习国际关系\n", patterns=["X 和 Y"])
    assert {"臺灣", "國際", "關係", "喜欢"} <= set(model)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.txt", "我们国家的经\n济发展很快。\n", {"unwrap": True}),
        ("a.html", "<p>我们国家的经\n  济发展很快。</p>", {}),
        ("a.md", "我们国家的经\n济发展很快。\n", {}),
        ("a.txt", "\n".join(textwrap.wrap("我们国家的经济发展很快。" * 40, 30)), {}),
    ],
)
def test_chinese_lines_are_joined_without_a_space(name, content, options):
    pytest.importorskip("rjieba")
    model = built(name, content, patterns=["X 和 Y"], **options)
    assert "经" not in model and "济" not in model


@pytest.mark.parametrize(
    ("typed", "usual", "segmenter"),
    [
        ("ﾊﾟﾝを食べる", "パンを食べる", "icu"),
        ("เเมวเเละหมา", "แมวและหมา", "icu"),
        ("צ׳יפס", "צ'יפס", ""),
    ],
)
def test_a_word_that_is_typed_in_two_ways_is_one(typed, usual, segmenter):
    pytest.importorskip("icu4py")
    cutting = Tokenization(segmenter=segmenter)
    assert tokenize(typed, cutting) == tokenize(usual, cutting)
    assert tokenize(typed, Tokenization(3, segmenter=segmenter)) != tokenize(usual, cutting)


def test_an_address_is_one_token():
    addresses = ["a+b@x.org", "ann.Lee+1@x.org", "a%b=c@x.org"]
    assert tokenize(f"{' '.join(addresses)} a+b") == [*map(str.lower, addresses), "a", "+", "b"]


def test_aozora_readings_and_notes_are_left_out_and_counted(caplog):
    marked = "吾輩《わがはい》は一番｜獰悪《どうあく》な猫［＃「猫」に傍点］である。\n"
    assert lines_read(saved("a.txt", marked)) == lines_read(["吾輩は一番獰悪な猫である。"])
    assert "3 reading(s)" in caplog.text and "红楼梦" in lines_read(["我读《红楼梦》"])[0]


def test_many_files_in_one_legacy_encoding_give_one_warning(caplog):
    text = "Кошки и собаки жили в старом доме, и никто не знал, откуда они пришли."
    for number in range(30):
        saved(f"in/{number}.txt", f"{text} {number}".encode("cp1251"))
    assert len(lines_read("in")) == 30
    assert caplog.text.count("not Unicode") == 1 and "18 more" in caplog.text


def test_only_the_wrapped_part_of_a_file_is_joined(speeches):
    paragraphs = [" ".join(line.split()) for line in speeches.read_text().split("\n")[:900]]
    paragraphs = [line for line in paragraphs if line and "-" not in line]
    wrapped = "\n\n".join(textwrap.fill(line, 70) for line in paragraphs)
    assert len(wrapped) > 150_000
    assert lines_read(saved("a.txt", wrapped)) == lines_read(paragraphs)
    assert lines_read([wrapped[:5000]])[:3] == lines_read(paragraphs)[:3]
    mixed = lines_read(saved("b.txt", "\n".join([wrapped, *paragraphs])))
    assert mixed[-len(paragraphs) + 1 :] == lines_read(paragraphs)[1:]


@pytest.mark.parametrize("style", [str, str.capitalize, "{}. It is so".format])
def test_lines_of_like_length_are_not_taken_for_wrapped(style):
    draw = random.Random(0)
    lines = [style(" ".join(draw.choices(["cats", "dogs", "hens"], k=10))) for _ in range(50)]
    lines = [line[0].upper() + line[1:] for line in lines] if "." in lines[0] else lines
    assert len(lines_read(saved("a.txt", "\n".join(lines)))) == 50


@given(st.lists(st.integers(1, 3000), max_size=6))
def test_unwrapping_loses_no_word_and_no_line_wherever_blocks_end(sizes):
    text = textwrap.fill(TINY * 20, 50) + "\n\n" + TINY
    stream = io.StringIO(text)
    joined = "".join(unwrap_if_wrapped([*map(stream.read, sizes), stream.read()], list))
    assert as_written(joined).split() == text.split()
    assert joined.count("\n") + joined.count("\x1f") == text.count("\n")
