"""One text in each format that archives hold gives the same words, and quotes name their place."""

import base64
import json
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import pytest
from support import TINY_FLAGS, TINY_OPTIONS, lines_read, refused, run, run_json

import spembed

SENTENCES = ["The hens and ducks were in the kingdom.", "We saw a café & cats and dogs."]
EXPECTED = ["the hens and ducks were in the kingdom .", "we saw a café & cats and dogs ."]
ESCAPED = list(map(escape, SENTENCES))
HEADERS = "From: Ann <ann@example.org>\nDate: Mon, 3 Jan 2011 10:00:00 +0000\nSubject: Birds\n"


def alto_block(*lines):
    strings = ("".join(f"<String CONTENT={quoteattr(w)}/>" for w in line.split()) for line in lines)
    return (
        "<TextBlock>\n" + "".join(f"<TextLine>{s}</TextLine>\n" for s in strings) + "</TextBlock>"
    )


def page_region(*lines):
    def reading(text):
        return f"<TextEquiv><Unicode>{escape(text)}</Unicode></TextEquiv>"

    words = (("".join(f"<Word>{reading(w)}</Word>" for w in line.split()), line) for line in lines)
    inner = "".join(f"<TextLine>{each}{reading(line)}</TextLine>\n" for each, line in words)
    return f"<TextRegion>\n{inner}{reading(' '.join(lines))}</TextRegion>\n"


def attached(body):
    encoded = base64.b64encode(body.encode()).decode()
    return (
        f'{HEADERS}Content-Type: multipart/mixed; boundary="b"\n\n--b\n'
        f"Content-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: base64\n\n{encoded}\n"
        '--b\nContent-Type: text/plain\nContent-Disposition: attachment; filename="a.txt"\n\n'
        "secret words\n--b--\n"
    )


# Each file, and the line on which `cats` stands, or on which its message starts.
FILES = {
    "a.srt": (
        "1\n00:00:01,000 --> 00:00:02,000\n<i>The hens and</i>\n\n"
        "2\n00:00:02,000 --> 00:00:03,000\n{\\an8}ducks were\nin the kingdom.\n\n"
        f"3\n00:00:04,000 --> 00:00:05,000\n- {SENTENCES[1]}\n",
        12,
    ),
    "a.vtt": (
        "WEBVTT\n\nNOTE made by hand\n\nfirst\n00:01.000 --> 00:02.000 align:start\n"
        "<v Ann>The hens<00:00:01.500><c> and</c>\n\n00:02.000 --> 00:03.000\nThe hens and\n"
        f"ducks were in the kingdom.\n\n00:04.000 --> 00:05.000\n{ESCAPED[1]}\n",
        14,
    ),
    "a.ass": (
        "[Script Info]\nTitle: Birds\n[Events]\n"
        "Dialogue: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,{\\i1}The hens and\\Nducks\n"
        "Dialogue: 0,0:00:02.00,0:00:03.00,Default,,0,0,0,,were in the kingdom.\n"
        f"Dialogue: 0,0:00:04.00,0:00:05.00,Default,,0,0,0,,{SENTENCES[1]}\n",
        6,
    ),
    "a.md": (
        "---\ntitle: Birds\n---\nThe **hens** and\n[ducks](http://a.org) were in the kingdom.\n"
        f"\n```\nsome code\n```\n\n- {SENTENCES[1]}\n",
        11,
    ),
    "a.eml": (attached("\n".join(SENTENCES)), 1),
    "a.mbox": (
        f"From ann@example.org Mon Jan  3 10:00:00 2011\n{HEADERS}\n{SENTENCES[0]}\n\n"
        f"From bo@example.org Mon Jan  3 11:00:00 2011\n{HEADERS}"
        "Content-Type: text/plain; charset=latin1\nContent-Transfer-Encoding: quoted-printable\n"
        f"\n> {SENTENCES[0]}\nWe saw a caf=E9 & cats a=\nnd dogs.\n",
        8,
    ),
    "alto.xml": (
        '<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#"><Layout><Page>\n'
        f"{alto_block('The hens and ducks were in the king⸗', 'dom.')}\n"
        f"{alto_block('We saw a café &', 'cats and dogs.')}</Page></Layout></alto>",
        8,
    ),
    "page.xml": (
        "<PcGts><Metadata><Creator>Ann</Creator></Metadata><Page>\n"
        f"{page_region('The hens and', 'ducks were in the king⸗', 'dom.')}"
        f"{page_region(SENTENCES[1])}</Page></PcGts>",
        8,
    ),
    "tei.xml": (
        "<TEI><text><body><p><supplied>T</supplied>he <app><lem>hens</lem><rdg>pen</rdg></app> "
        "and\n"
        f'ducks were in the king\n<lb break="no"/>dom.</p>\n<p>{ESCAPED[1]}</p></body></text>'
        "</TEI>",
        4,
    ),
    "a.html": (
        "<center>The hens<sup>2</sup> and ducks <span hidden>no</span>were in the kingdom.</center>"
        f'<center>\n<p style="display: none">Menu</p>{ESCAPED[1]}</center>',
        2,
    ),
    "feed.xml": (
        f"<rss><channel><item><link>http://example.org</link><title>{ESCAPED[0]}</title>\n"
        f"<description>{escape(f'<p><b>{ESCAPED[1]}</b></p>')}</description></item></channel></rss>",
        2,
    ),
    "ocr.txt": (f"The hens and ducks were in the king⸗\ndom.\n\n{SENTENCES[1]}\n", 4),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_every_format_gives_the_same_words_and_its_place(name, line_end):
    content, line = FILES[name]
    Path(name).write_text(content, newline=line_end)
    assert lines_read(name) == EXPECTED
    model = spembed.build(name, **TINY_OPTIONS)
    (source,) = model.explain("cats", "dogs").patterns[0].sources
    assert (source["file"], source["line"]) == (name, line)
    assert model.explain("hens", "ducks").count == 1


def test_a_damaged_header_costs_at_most_its_own_message():
    start = f"From a@example.org Mon Jan  3 10:00:00 2011\n{HEADERS}Content-Type: text/plain; "
    messages = {"charset=a\0": "cafés", "name*=a\0''b": "lost", "charset=utf-8": "cats and dogs"}
    Path("a.mbox").write_text("".join(f"{start}{a}\n\n{b}\n\n" for a, b in messages.items()))
    printed = run(f"build a.mbox --language und --encoding utf-8 {TINY_FLAGS}")
    assert "1 message(s) with damaged headers" in printed.stderr
    assert sorted(spembed.Workspace().load()) == ["and", "cafés", "cats", "dogs"]


def test_mail_has_fields():
    Path("a.mbox").write_text(FILES["a.mbox"][0])
    (use,) = spembed.build("a.mbox", **TINY_OPTIONS).uses("hens", where="year=2011")
    assert use.fields["subject"] == "Birds"


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ('<?xml version="1.0" encoding="ISO-8859-2"?><a>', "</a>"),
        ('<html><meta charset="latin2">', ""),
    ],
)
@pytest.mark.parametrize("padding", [0, 70_000])
def test_markup_is_read_in_the_encoding_that_it_declares(start, end, padding, caplog):
    Path("a.xml").write_bytes(f"{start}{' ' * padding}<p>łąka i śnieg</p>{end}".encode("iso8859-2"))
    assert lines_read("a.xml") == ["łąka i śnieg"] and not caplog.records
    Path("a.xml").write_text(f"{start}<p>łąka i śnieg</p>{end}", "utf-8")
    assert lines_read("a.xml") == ["łąka i śnieg"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("świątynia była pełna ludzi którzy śpiewali pieśni o źródłach i łąkach", "iso8859-2"),
        ("мороз и солнце день чудесный еще ты дремлешь друг прелестный", "cp866"),
    ],
)
def test_older_encodings_are_known(text, encoding):
    Path("a.txt").write_bytes(f"{text}\n".encode(encoding) * 3)
    assert lines_read("a.txt") == [text] * 3


def test_tei_tokens_give_their_lemmas_and_are_quoted_as_prose():
    Path("a.xml").write_text(
        '<TEI><text><p><w lemma="goose">Geese</w>\n<w>and</w><w lemma="mouse">mice</w>'
        "\n<pc>,</pc>\n"
        "<w>said</w>\n<pc>(</pc>\n<w>he</w><pc>)</pc></p></text></TEI>"
    )
    model = spembed.build("a.xml", language="und", **TINY_OPTIONS)
    assert model.index_to_key.count("goose") == 1
    (quoted,) = model.explain("goose", "mouse").patterns[0].examples
    assert quoted.split() == ["Geese", "and", "mice,", "said", "(he)"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "rows",
    [
        "horses\tNNS\thorse\nand\tCC\tand\n<name>\ncows\tNNS\tcow\n</name>",
        "horses\thorse\nand\tand\ncows\tcow",
        "horses\t_\thorse\nand\t_\tand\ncows\t_\tcow",
        "horses\tnns\thorse\nand\tcc\tand\ncows\tnns\tcow",
        "horses\tNNS\thorse-n\nand\tCC\tand-c\ncows\tNNS\tcow-n",
        "Horses\thorses\thorse\tNNS\nand\tand\tand\tCC\ncows\tcows\tcow\tNNS",
        "#newdoc\n#odd\n1\thorses\thorse\tNOUN\n2\tand\tand\tCCONJ\n3\tcows\tcow\tNOUN",
    ],
)
def test_vertical_files_of_other_makers(rows):
    Path("a.vert").write_text(f"<s>\n{rows}\n</s>\n" * 5)
    model = spembed.build("a.vert", language="und", **TINY_OPTIONS)
    assert sorted(model) == ["and", "cow", "horse"] and model.explain("horse", "cow").count == 5


@pytest.mark.parametrize(
    "front",
    [
        '--- \ntitle: "Birds" \n--- \n',
        "---\n# A comment\n\ntitle: Birds\n...\n",
        '+++\ntitle = "Birds"\n+++\n',
    ],
)
def test_front_matter_as_people_type_it_gives_fields_and_no_words(front):
    Path("a.md").write_text(f"{front}cats and dogs\n")
    model = spembed.build("a.md", language="und", **TINY_OPTIONS)
    assert sorted(model) == ["and", "cats", "dogs"]
    assert [use.fields["title"] for use in model.uses("cats")] == ["Birds"]


def test_a_folders_tables_without_text_are_skipped_and_named():
    Path("in").mkdir()
    Path("in/a.txt").write_text("\n".join(SENTENCES))
    Path("in/metadata.csv").write_text("file,year\na.txt,1900\n")
    Path("in/package.json").write_text(json.dumps({"name": "site"}, indent=1))
    Path("in/review.tsv").write_text("decision\tword\tentry\n\tcat\tdog\n")
    skipped = run_json(f"build in {TINY_FLAGS}")["input"]["skipped"]
    assert [Path(one["file"]).stem for one in skipped] == ["metadata", "package", "review"]
    refused(f"build in/metadata.csv {TINY_FLAGS}", "no column named 'text'", "--field")


@pytest.mark.parametrize(
    ("content", "way_out"),
    [
        ("% A paper\n\\documentclass{article}\nCats and dogs.", "pandoc"),
        ("WARC/1.0\nWARC-Type: response\n", "warcio"),
        ("<mets><file/></mets>", "ALTO"),
    ],
)
def test_a_format_that_is_not_read_is_named(content, way_out):
    Path("a.txt").write_text(content)
    refused(f"build a.txt {TINY_FLAGS}", "a.txt", way_out)


def test_lists_that_each_hold_a_sentence_are_split():
    assert lines_read([[sentence] for sentence in SENTENCES]) == EXPECTED


def test_hebrew_acronyms_greek_capitals_and_persian_half_spaces():
    assert lines_read(['צה"ל צה״ל ה"בית"']) == ['צה"ל צה"ל ה " בית "']
    options = {"patterns": ["X και Y", "X و Y"], "min_count": 1}
    greek = spembed.build(["νόμος και τάξη", "νόμος", "ΝΟΜΟΣ"], language="el", **options)
    assert greek.uses("νόμος").count == 3
    spembed.Workspace().build(["کتاب\u200cها و قلم"], language="fa", lemmas=False, **options)
    run("export out.txt")
    assert "کتاب\u200cها " in Path("out.txt").read_text()


def test_other_peoples_keys():
    Path("v.txt").write_text("3 2\n  1 0\n/c/fr/lake 1 0\n/c/en/lake 0 1\n")
    assert spembed.load("v.txt")["lake"].tolist() == [0, 1]
    rows = {"Paris": "1 0 1", "France": "1 1 0", "Rome": "-1 0 1", "Italy": "-1 1 0"}
    rows |= {"paris": "0 0 -1", "italy": "-1 1 0.1"}
    Path("v.txt").write_text("".join(f"{key} {row}\n" for key, row in rows.items()))
    Path("q.txt").write_text(": capitals\nParis France Rome Italy\n")
    assert spembed.evaluate(spembed.load("v.txt"), "q.txt").accuracy == 1
