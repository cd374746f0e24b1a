"""Fuzz one parser with atheris, with numba's bounds checks on. This is not part of the tests.

    pip install atheris
    python tests/fuzz_parsers.py tokenizer -max_total_time=600

Only a SpembedError may come out of a parser. Add any other finding to the tests.
"""

import logging
import os
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

scratch = tempfile.TemporaryDirectory()
# Kernels cached without bounds checks would be loaded as they are.
os.environ.update(NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=scratch.name)

import atheris  # noqa: E402
import numpy as np  # noqa: E402

# numba needs plain bytecode.
KERNELS = [f"spembed.text.tokens.{name}" for name in ("tokenizer", "compounds", "interning")]

with atheris.instrument_imports(include=["spembed"], exclude=KERNELS):
    from spembed.errors import SpembedError
    from spembed.evaluation.datasets import parse_dataset
    from spembed.model.vector_files import read_vector_file
    from spembed.options import ReadOptions
    from spembed.patterns.files import format_patterns, parse_patterns
    from spembed.patterns.languages import load_language
    from spembed.senses.metrics import score_keys
    from spembed.senses.semeval import parse_key
    from spembed.storage.tables import read_pairs, read_word_list
    from spembed.text import shards
    from spembed.text.sources import Sources
    from spembed.text.tokens import interning, tokenizer
    from spembed.thesaurus.review_file import ReviewFile

logging.disable()


def tokens(raw):
    text = np.frombuffer(raw, np.uint8)
    starts, ends = tokenizer.find_tokens(text, load_language("fr").tokenization)
    tokenizer.token_kinds(text, starts, ends)
    interning.StringTable(2).add_spans(np.pad(text, (0, interning.PADDING)), starts, ends)
    return [bytes(raw[start:end]) for start, end in zip(starts, ends, strict=True)]


def fuzz_tokenizer(data):
    tokens(data)
    valid = data.decode("utf-8", "replace").encode()
    parts = shards.cut_shards([valid], 1 + len(valid) // 3)
    assert [token for shard in parts for token in tokens(shard)] == tokens(valid)


def lines(data):
    return data.decode("utf-8", "replace").replace("\r", "\n").split("\n")


def fuzz_patterns(data):
    found = parse_patterns(lines(data), "file")
    format_patterns(found, {})


def fuzz_ratings(data):
    parse_dataset(lines(data), "file")


def saved(data, name="file"):
    file = Path(scratch.name, name)
    file.write_bytes(data)
    return file


def fuzz_text(data, name="file"):
    """Whichever reader claims the bytes. The seeds lead it to one kind."""
    for _, blocks in Sources(saved(data, name), ReadOptions("utf-8")).texts(
        lambda _: None, lambda *_: None
    ):
        b"".join(blocks).decode()


def fuzz_tables(data):
    for read in (read_pairs, read_word_list):
        with suppress(SpembedError):
            read(saved(data), "table", "utf-8")
    ReviewFile(saved(data), str.lower, "utf-8").read().as_bytes()


def fuzz_vectors(data):
    words, matrix = read_vector_file(saved(data))
    assert len(words) == len(matrix) and np.isfinite(matrix).all()


def fuzz_key(data):
    key = parse_key(lines(data), "file")
    assert 0 <= score_keys(key, key).avg <= 1 + 1e-9


TARGETS = {
    "tokenizer": (
        fuzz_tokenizer,
        [
            "Cats -- and dog’s...\r\nबिल्ली a\u00adb 3.5 🙂 C++ l'eau dit-il U.S. #a a@b.c http://a.b/c".encode()
        ],
    ),
    "markup": (
        fuzz_text,
        [
            b"<html><body><p>a &amp; <i>b</i><br>c</p><table><td>1</td></table></body></html>",
            b"<TEI><teiHeader>h</teiHeader><text><p>a<lb/>&eacute;</p></text></TEI>",
            b"<article><front/><body><p>a <xref>1</xref> &#233;</p></body><back/></article>",
        ],
    ),
    "subtitles": (
        fuzz_text,
        [
            b"1\n00:00:01,000 --> 00:00:02,000\n- <i>a</i> {\\an8}\n\n2\n0:0:2,0 --> 0:0:3,0\nb.\n",
            b"WEBVTT\n\nNOTE a\n\nb\n00:01.000 --> 00:02.000 line:0\n<v A>c &amp; <00:01.500>d\n",
            b"[Script Info]\n[Events]\nDialogue: 0,0:00:01.00,0:00:02.00,D,,0,0,0,,{\\i1}a\\Nb\n",
        ],
    ),
    "mail": (
        fuzz_text,
        [
            b"From a Mon Jan 1 0:00:00 2001\nFrom: =?utf-8?q?a?=\nTo: b\nDate: 1 Jan 2001 0:00\n"
            b"Content-Type: multipart/alternative; boundary=x\n\n--x\n"
            b"Content-Type: text/html; charset=latin-1\nContent-Transfer-Encoding: base64\n\n"
            b"PHA+YQ==\n--x\nContent-Type: text/plain; format=flowed\n\n> a\nb \nc\n--x--\n"
        ],
    ),
    "markdown": (
        partial(fuzz_text, name="file.md"),
        [b"---\na: b\n---\n# c\n**d** [e](f) <br>\n\n```\ng\n```\n|h|\n|-|\n\n<div>i</div>\n"],
    ),
    "ocr": (
        fuzz_text,
        [
            b'<alto><Page><TextBlock><TextLine><String CONTENT="a" SUBS_TYPE="HypPart1" '
            b'SUBS_CONTENT="ab"/><HYP/></TextLine></TextBlock></Page></alto>',
            b'<PcGts><TextRegion><TextLine><Word><TextEquiv index="1"><Unicode>a-</Unicode>'
            b"</TextEquiv></Word></TextLine></TextRegion></PcGts>",
        ],
    ),
    "columns": (
        fuzz_text,
        [
            b"# text = a\n1-2\tdu\t_\t_\n1\tde\tde\tADP\n2\tle\tle\tDET\n2.1\tx\tx\tX\n",
            b"<s>\nCats\tNNS\tcat\n<g/>\n.\tSENT\t.\ndogs\tNNS\tdog\n</s>\n",
            b"The_DT cats_NNS and_CC dogs_NNS\n" * 5,
        ],
    ),
    "tables": (
        fuzz_tables,
        [b"form,lemma\nleft,leave\n", b'decision;word;entry;key\nyes;"1-Sep";b;key sept1 >> b\n'],
    ),
    "patterns": (
        fuzz_patterns,
        [b'# a\npattern;role\nX and Y\n"from X to Y" | antonym # b\nni X {,|} Y {end}\n@same a=b'],
    ),
    "ratings": (
        fuzz_ratings,
        [b'word1;word2;POS;score\na-n;"b-n";N;7,5\nc;d;V;1', b": s\na b c d\n"],
    ),
    "vectors": (fuzz_vectors, [b"2 2\na 1 2\nb 3 4e1\n", b"a 1 2\n", b"1 1\na \0\0\x80\x3f\n"]),
    "key": (fuzz_key, [b"w.n 1 a/1 b/0.5 !! c\nw.n 2 a\n"]),
}


def main():
    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(f"Name a parser: {', '.join(TARGETS)}.")
    target, seeds = TARGETS[sys.argv[1]]
    corpus = Path(tempfile.mkdtemp(dir=scratch.name))
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)

    def run(data):
        with suppress(SpembedError):
            target(data)

    atheris.Setup([sys.argv[0], str(corpus), "-timeout=120", *sys.argv[2:]], run)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
