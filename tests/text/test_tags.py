"""The parts of speech that a corpus's files give stay with their tokens."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import TINY_OPTIONS, corpus_of, stream_tokens, type_names

import spembed
from spembed.counting.word_classes import tagged_classes
from spembed.text import tags
from spembed.text.stream import TokenStream

SENTENCE = [("Bears", "NOUN"), ("bear", "VERB"), ("cubs", "NOUN"), ("and", "CCONJ"), ("é", "X")]
FILES = {
    "a.conllu": lambda rows: "".join(
        f"{n}\t{w}\t_\t{t}\t_\t_\t_\t_\t_\t_\n" for n, (w, t) in enumerate(rows, 1)
    ),
    "a.vert": lambda rows: "<s>\n" + "".join(f"{w}\t{t}\t{w.lower()}\n" for w, t in rows) + "</s>",
    "a.txt": lambda rows: " ".join(f"{w}_{t}" for w, t in rows),
    "a.xml": lambda rows: (
        '<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><body><p>'
        + " ".join(f'<w pos="{t}">{w}</w>' for w, t in rows)
        + "</p></body></text></TEI>"
    ),
}


def tagged_tokens(vocabulary):
    names = ["", *vocabulary.corpus.load_strings(tags.NAMES)]
    tokens = stream_tokens(TokenStream.open(vocabulary), type_names(vocabulary))
    found = zip(tokens, vocabulary.corpus.load(tags.BY_TOKEN).tolist(), strict=True)
    return [(token, names[tag]) for token, tag in found if token != "\n"]


@pytest.mark.parametrize("name", FILES)
def test_each_format_keeps_its_tags_out_of_the_text(name):
    Path(name).write_text(FILES[name](SENTENCE), "utf-8")
    with corpus_of(Path(name)) as (vocabulary, _):
        assert tagged_tokens(vocabulary) == [(word.lower(), tag) for word, tag in SENTENCE]
        assert b"\xf4" not in vocabulary.corpus.load("text-0").tobytes()


@given(st.lists(st.sampled_from(SENTENCE), min_size=1, max_size=60))
def test_tags_keep_their_places_across_files_and_shards(rows):
    Path("a.conllu").write_text(FILES["a.conllu"](rows), "utf-8")
    Path("b.txt").write_text("plain words")
    Path("c.conllu").write_text(FILES["a.conllu"]([("late", "ADJ"), *rows]), "utf-8")
    files = [Path("a.conllu"), Path("b.txt"), Path("c.conllu")]
    with corpus_of(files, shard_bytes=50) as (vocabulary, _):
        own = [(word.lower(), tag) for word, tag in rows]
        assert tagged_tokens(vocabulary) == [
            *own,
            ("plain", ""),
            ("words", ""),
            ("late", "ADJ"),
            *own,
        ]


def test_word_classes_follow_the_tags():
    rows = [("cats", "NNS"), ("dog", "NN"), ("run", "VB"), ("sat", "VBD")]
    Path("a.conllu").write_text(FILES["a.conllu"](rows))
    with corpus_of(Path("a.conllu")) as (vocabulary, _):
        row_of = np.full(len(vocabulary.counts), -1, np.int32)
        row_of[vocabulary.find([word for word, _ in rows])] = range(4)
        learnt = np.eye(4, dtype=np.float32)[[0, 1, 2, 3, 2]]
        classes = tagged_classes(vocabulary, row_of, learnt)
    assert (classes @ classes[0]).tolist() == [1, 1, 0, 0, 0]
    assert classes[4] @ classes[3] == 1


def test_added_text_and_a_grown_file_keep_their_tags():
    Path("a.conllu").write_text(text := FILES["a.conllu"](SENTENCE) + "\n", "utf-8")
    workspace = spembed.Workspace()
    workspace.build("a.conllu", **TINY_OPTIONS)
    Path("a.conllu").write_text(text + FILES["a.conllu"]([("A", "DET"), ("bear", "NOUN")]), "utf-8")
    workspace.add("a.conllu")
    model = workspace.build(lemmas=False, **TINY_OPTIONS)
    assert [use.before for use in model.uses("bear/NOUN")] == ["A "]
    assert [use.before for use in model.uses("bear/V*")] == ["Bears "]
