"""Fuzz one parser with atheris, with numba's bounds checks on. This is not part of the tests.

    pip install atheris
    python tests/fuzz_parsers.py tokenizer -max_total_time=600

Only a SpembedError may come out of a parser. Add any other finding to the tests.
"""

import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

scratch = tempfile.TemporaryDirectory()
# Kernels cached without bounds checks would be loaded as they are.
os.environ.update(NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=scratch.name)

import atheris  # noqa: E402
import numpy as np  # noqa: E402

KERNELS = ["spembed.corpus.tokenizer", "spembed.corpus.interning"]  # numba needs plain bytecode.

with atheris.instrument_imports(include=["spembed"], exclude=KERNELS):
    from spembed.corpus import chunks, interning, tokenizer
    from spembed.errors import SpembedError
    from spembed.evaluation.datasets import parse_dataset
    from spembed.model.vector_files import read_vector_file
    from spembed.patterns import format_patterns, parse_patterns
    from spembed.senses.metrics import score_keys
    from spembed.senses.semeval import parse_key


def tokens(raw):
    text = np.frombuffer(raw, np.uint8)
    starts, ends = tokenizer.find_tokens(text)
    tokenizer.token_kinds(text, starts, ends)
    interning.StringTable(2).add_spans(np.pad(text, (0, interning.PADDING)), starts, ends)
    return [bytes(raw[start:end]) for start, end in zip(starts, ends, strict=True)]


def fuzz_tokenizer(data):
    tokens(data)
    valid = data.decode("utf-8", "replace").encode()
    shards = chunks.cut_shards([valid], 1 + len(valid) // 3)
    assert [token for shard in shards for token in tokens(shard)] == tokens(valid)


def lines(data):
    return data.decode("utf-8", "replace").replace("\r", "\n").split("\n")


def fuzz_patterns(data):
    format_patterns((pattern, "") for pattern in parse_patterns(lines(data), "file"))


def fuzz_ratings(data):
    parse_dataset(lines(data), "file")


def fuzz_vectors(data):
    file = Path(scratch.name, "vectors")
    file.write_bytes(data)
    words, matrix = read_vector_file(file)
    assert len(words) == len(matrix) and np.isfinite(matrix).all()


def fuzz_key(data):
    key = parse_key(lines(data), "file")
    assert 0 <= score_keys(key, key).avg <= 1 + 1e-9


TARGETS = {
    "tokenizer": (fuzz_tokenizer, ["Cats -- and dog’s...\r\nबिल्ली a\u00adb 3.5 🙂".encode()]),
    "patterns": (fuzz_patterns, [b'# a\npattern;role\nX and Y\n"from X to Y" | antonym # b']),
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
