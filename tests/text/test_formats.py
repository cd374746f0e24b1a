"""One text in every format gives the same counts, and quotes that name the place."""

import gzip
import io
import json
import pickle
import tarfile
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from support import TINY_FLAGS, TINY_OPTIONS, invoke, lines_read, refused, run, run_json
from test_inputs import saved, zstd

import spembed
from spembed.storage import unpacking

LINES = ["The salt and pepper of rhythm & blues .", "We keep cats and dogs ."]
TEXT, TOKENS = "\n".join(LINES) + "\n", [line.lower() for line in LINES]
FIRST = "The salt&nbsp;and&nbsp;<{0}>pep</{0}>per of\nrhythm &amp; blues ."
SECOND = LINES[1]


def zipped(**members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(**members):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return out.getvalue()


def columns(template, between="\n"):
    rows = (enumerate(line.split(), 1) for line in LINES)
    sentences = ("".join(template.format(n, w, "NV"[n % 2]) for n, w in row) for row in rows)
    return between.join(sentences)


# Each with the line on which `cats` stands.
FORMS = {
    "page.html": (
        f"<html><head><title>No</title><script>a<b</script></head>\n<nav>Home</nav><p>{FIRST.format('b')}\n<p>{SECOND}",
        4,
    ),
    "jats.xml": (
        '<?xml version="1.0"?>\n<!DOCTYPE article PUBLIC "a" "http://localhost:1/a.dtd">\n<article><front>'
        f"<surname>No</surname><abstract><p>{FIRST.format('italic')}</p></abstract></front>\n<body><table-wrap>\n<td>no</td>"
        f"</table-wrap><p>{SECOND}<xref>Fig</xref></p></body><back><ref>no</ref></back></article>",
        6,
    ),
    "tei.txt": (
        '<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><title>No</title></teiHeader>\n<text>'
        f"<p>{FIRST.format('hi')}<note>no</note></p>\n<p>{SECOND}</p></text></TEI>",
        4,
    ),
    "own.xml": (f"<all><post>{FIRST.format('odd')}</post>\n<post>{SECOND}</post></all>", 3),
    "wiki_00": (f'<doc id="1" title="a">\n{TEXT.replace("&", "&amp;")}</doc>\n', 3),
    "entities.txt": (TEXT.replace("&", "&amp;").replace("t and", "t&nbsp;and"), 2),
    "posts.jsonl": ("".join(json.dumps({"text": f"<p>{line}</p>"}) + "\n" for line in LINES), 2),
    "a.conllu": ("# text = no\n" + columns("{0}\t{1}\t_\t{2}" + "\t_" * 6 + "\n"), 14),
    "words.txt": (columns("{1}\n"), 13),
    "tagger.txt": ("<s>\n" + columns("{1}\t{2}\t<unknown>\n", "</s>\n"), 14),
    "under.txt": (columns("{1}_{2} "), 2),
    "slash.txt": (columns("{1}/{2} "), 2),
    "lists.csv": ("id,text\n" + "".join(f'1,"{line.split()}"\n' for line in LINES), 3),
    "a.zip": (zipped(**{"d/a.txt": TEXT, "__MACOSX/._a": "no", "b.png": "no"}), 2),
    "a.tgz": (tarred(**{"./a.txt.gz": gzip.compress(TEXT.encode())}), 2),
    "pzstd.zst": (b"\x50\x2a\x4d\x18\4\0\0\0\1\0\0\0" + zstd(TEXT.encode()), 2),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", FORMS)
def test_a_format_gives_the_running_text_and_its_place(name):
    content, line = FORMS[name]
    assert lines_read(saved(name, content)) == TOKENS
    (source,) = spembed.build(name, **TINY_OPTIONS).explain("cats", "dogs").patterns[0].sources
    assert source["file"].startswith(name) and source["line"] == line


def test_a_dataframe_gives_its_text_column():
    frame = pd.DataFrame({"id": [1, 2, 3], "Text": [*LINES, None]})
    assert lines_read(frame) == lines_read(frame.rename(columns={"Text": "b"}), field="b") == TOKENS
    with pytest.raises(spembed.SpembedError, match="'id', 'b'"):
        lines_read(frame.rename(columns={"Text": "b"}))


def test_a_files_own_lemmas_are_used_and_survive_an_add():
    rows = ["1\tgeese\tgander", "2\tand\tand", "3-4\tdogs\t_", "3\tdog\tdog", "4\ts\ts"]
    saved("a.conllu", "".join(f"{row}\tX" + "\t_" * 6 + "\n" for row in rows))
    workspace = spembed.Workspace()
    workspace.build("a.conllu", **TINY_OPTIONS)
    workspace.add(["geese and cats"], language="fr")
    assert workspace.build(**TINY_OPTIONS).forms("gander") == [("geese", 2)]


def test_an_unquoted_tsv_keeps_every_row():
    saved("a.tsv", 'id\ttext\n1\t"Cats and dogs\n2\tmice\n3\the said so"\n')
    assert lines_read("a.tsv") == ['" cats and dogs', "mice", 'he said so "']


def test_a_legacy_encoding_is_read_and_shown(caplog):
    text = "Кошки и собаки жили в старом доме, и никто не знал, откуда они пришли."
    assert lines_read(saved("a.txt", text.encode("cp1251"))) == lines_read([text])
    assert "Windows-1251" in caplog.text and "Кошки" in caplog.text and "encoding=" in caplog.text


def test_one_encoding_serves_the_files_that_need_it():
    saved("v.vec", "äpfel 1 0\nnüsse 1 1\nöl 0 1\n".encode() + b"caf\xe9 1 2\n")
    saved("r.csv", "äpfel,nüsse,5\näpfel,öl,1\n".encode("utf-16"))
    notes = invoke("eval r.csv --vectors v.vec").stderr
    assert "v.vec is not Unicode" in notes and "pfel" in notes and "--encoding" in notes
    assert run_json("eval r.csv --vectors v.vec --encoding utf-8")["results"][0]["covered"] == 2


OTHER = {
    "dump.xml": ("<mediawiki><page><text>[[a]] and b</text></page></mediawiki>", "WikiExtractor"),
    "a.xlsx": (zipped(**{"[Content_Types].xml": "", "xl/workbook.xml": ""}), "Save it as CSV"),
    "a.model": (pickle.dumps([1] * 99), "save_word2vec_format"),
    "a.vec": ("cat" + " 0.12" * 9 + "\ndog" + " -0.3" * 9, "--vectors"),
    "broken.xml": ("<a>\n<b>\n</a>", "line 3"),
    "deep.html": ("<div>" * 5000 + "a", "deep"),
    "cut.zip": (zipped(a=TEXT)[:-30], "cut short"),
    "cut.tgz": (tarred(a=TEXT.encode() * 9999)[:-99], "cut short"),
    "odd.conllu": ("1\ta\ta\noops\n", "line 2"),
}


@pytest.mark.parametrize("name", OTHER)
def test_another_kind_of_file_is_named_with_the_way_out(name):
    saved(name, OTHER[name][0])
    refused(f"build {name} {TINY_FLAGS}", name, OTHER[name][1])


def test_entities_are_never_expanded_or_fetched(caplog):
    saved("secret", "hidden words")
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    outside = f'<!ENTITY x SYSTEM "{Path("secret").absolute().as_uri()}">'
    saved(
        "a.xml", f'<!DOCTYPE a [<!ENTITY e0 "ha">{levels}{outside}]><a>cats &e12; &x; and dogs</a>'
    )
    assert lines_read("a.xml") == ["cats and dogs"] and "never expanded" in caplog.text


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_unsafe_members_are_skipped_by_name(pack):
    saved("a.bin", pack(**{"../up.txt": b"no", "in.zip": zipped(a="no"), "a.txt": TEXT.encode()}))
    notes = run(f"build a.bin {TINY_FLAGS}").stderr
    assert "up.txt: its path leaves" in notes and "in.zip: an archive inside" in notes
    assert lines_read("a.bin") == TOKENS and not list(Path().rglob("up.txt"))


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("inner", [bytes, gzip.compress])
def test_an_archive_that_unpacks_too_far_is_refused(monkeypatch, pack, inner):
    monkeypatch.setattr(unpacking, "FREE_BYTES", 1 << 20)
    saved("a.bin", pack(big=inner(b"cats and dogs\n" * 10**6)))
    refused(f"build a.bin {TINY_FLAGS}", "a.bin/big", "unpacks to more")
