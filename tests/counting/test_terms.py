"""Terms of several words, and scripts without spaces."""

import random
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import TINY, TINY_FLAGS, TINY_OPTIONS, corpus_of, refused, run, run_json, stream_tokens

import spembed
from spembed.counting.terms import features
from spembed.counting.terms.finding import TermCandidates
from spembed.counting.terms.ngrams import count_ngrams
from spembed.text.multiword import Text
from spembed.text.stream import TokenStream
from spembed.text.tokens import segmenters
from spembed.text.tokens.normaliser import Tokenization
from spembed.text.tokens.tokenizer import tokenize

LINES = st.lists(st.lists(st.sampled_from("aabbc,"), max_size=15).map(" ".join), max_size=10)
BINS = [
    *TINY.splitlines(),
    *["A trash can and bin, the trash cans or bags.", "Trash and litter."] * 3,
]
CHINESE = [
    "我喜欢苹果和香蕉，也喜欢香蕉和苹果。",
    "这个房间不大不小，大小正好，比那个大，比这个小。",
    "他买了笔记本电脑和手机！ＯＫ",
]


@given(LINES, st.integers(1, 3))
def test_ngrams_and_their_surroundings_agree_with_naive_twins(lines, least):
    with corpus_of(["a b", *lines], shard_bytes=4000) as (vocabulary, runner):
        stream, size = TokenStream.open(vocabulary), len(vocabulary.counts)
        word_of = np.where(np.isin(np.arange(size), vocabulary.word_ids), np.arange(size), -1)
        trie = count_ngrams(stream, word_of.astype(np.int32), least, runner)
        tokens, span = stream_tokens(stream, range(size)), stream.read(0)
        for length, level in enumerate(trie.levels, 2):
            naive = Counter(zip(*(tokens[at:] for at in range(length)), strict=False))
            naive = {g: n for g, n in naive.items() if n >= least and min(word_of[list(g)]) >= 0}
            assert (
                dict(zip(map(tuple, trie.words(length).tolist()), level.counts, strict=True))
                == naive
            )
        kinds = np.where(word_of < 0, features.BREAK, features.CONTENT).astype(np.uint8)
        (places, indices), habits = (
            trie.occurrences(span)[1],
            np.arange(size, dtype=np.int16)[:, None],
        )
        out, naive = np.zeros((2, len(trie.levels[0].keys), 12), np.int64)
        features._add_surroundings(span.tokens, places, indices, 2, habits, kinds, out)
        for at, index in zip(places, indices, strict=True):
            left, right = span.tokens[[at - 1, at + 2]]
            earlier = places[(indices == index) & (places < at)]
            naive[index, [kinds[left], 4 + kinds[right]]] += 1
            naive[index, 9] += len(earlier) > 0 and 0 not in span.tokens[earlier[-1] : at]
            naive[index, 10:] += left, right
        assert out.tolist() == naive.tolist()


@given(LINES, st.sets(st.integers(0, 5)))
def test_a_walk_from_some_first_words_finds_just_their_ngrams(lines, firsts):
    with corpus_of(["a b", *lines], shard_bytes=4000) as (vocabulary, runner):
        stream, types = TokenStream.open(vocabulary), np.arange(len(vocabulary.counts))
        word_of = np.where(np.isin(types, vocabulary.word_ids), types, -1).astype(np.int32)
        trie, span = count_ngrams(stream, word_of, 1, runner), stream.read(0)
        some = trie.occurrences(span, trie.only(np.array(sorted(firsts), int)))
        for found, every in zip(some, trie.occurrences(span), strict=True):
            naive = [one for one in zip(*every, strict=True) if span.tokens[one[0]] in firsts]
            assert list(zip(*found, strict=True)) == naive


def test_the_speeches_terms_are_listed_edited_and_used(speeches):
    run(f"extract-patterns {speeches}")
    found = run_json("terms terms.csv --top 300")["terms"]
    listed = [one["term"] for one in found]
    assert {"supreme court", "civil service", "health care", "foreign policy"} <= set(listed)
    assert not {"great importance", "the united states", "last year"} & set(listed)
    assert [one["score"] for one in found] == sorted((one["score"] for one in found), reverse=True)
    edited = run_json("build --terms terms.csv --recipe sp --name edited")
    assert edited["settings"]["terms"] == 300
    model = spembed.Workspace().build(terms="auto", recipe="sp")
    assert "supreme court" in model and "health care" in model


def test_names_and_verbs_of_many_forms_are_unwanted_ends():
    forms = ["apro", "apri", "apre", "apriamo", "aprite", "aprono"]
    lines = [f"{form} porte, vedi Carlo Rossi, carta bollata, test DNA" for form in forms] * 2
    lines += ["uno, due, vino rosso, pane nero, acqua fresca, casa nuova, olio buono"] * 12
    with corpus_of(lines) as (vocabulary, runner):
        found = TermCandidates(
            Text.plain(vocabulary), dict.fromkeys(forms, "aprire"), None, 5, runner
        )
        unwanted = found.features.words[found.unwanted()].tolist()
    spelt = {" ".join(found.names[word] for word in row if word >= 0) for row in unwanted}
    assert spelt == {"aprire porte", "vedi carlo", "carlo rossi", "vedi carlo rossi"}


@pytest.mark.parametrize("recipe", ["hybrid", "sp"])
def test_a_term_does_not_rob_its_words(recipe):
    plain = spembed.build(BINS, recipe=recipe, **TINY_OPTIONS)
    model = spembed.build(BINS, recipe=recipe, terms=["trash can"], **TINY_OPTIONS)
    assert model.forms("trash") == plain.forms("trash") == [("trash", 9)]
    assert model.forms("trash can") == [("trash can", 6)]
    for pair in (("trash can", "bin"), ("trash cans", "bag"), ("trash", "litter")):
        assert model.explain(*pair).count == 3
    assert model.explain("cat", "dog").count == plain.explain("cat", "dog").count


def test_a_document_has_its_terms_beside_their_words():
    model = spembed.build(BINS, terms=["trash can"], **TINY_OPTIONS)
    whole, inflected, apart = model.encode(["a trash can", "A trash cans!", "a trash, can"])
    assert np.allclose(whole, inflected, atol=1e-6)
    assert whole @ model["trash can"] > apart @ model["trash can"] and whole @ apart > 0.5


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("jieba", "我喜欢iPhone手机，ＯＫ", ["我", "喜欢", "iphone", "手机", "，", "ok"]),
        ("icu", "😀猫が好きです。", ["😀", "猫", "が", "好き", "です", "。"]),
        ("icu", "แมวและสุนัข 2", ["แมว", "และ", "สุนัข", "2"]),
        ("jieba", "\x1d我喜欢 我喜欢", ["我喜欢", "我", "喜欢"]),
    ],
)
def test_scripts_without_spaces_are_cut(name, text, words):
    assert tokenize(text, Tokenization(segmenter=name)) == words


def test_a_line_is_cut_as_the_whole_text_is():
    draw, cutting = random.Random(0), Tokenization(segmenter="jieba")
    lines = ["".join(draw.choices("".join(CHINESE) + " a1-", k=30)) for _ in range(50)]
    apart = [token for line in lines for token in tokenize(f"{line}\n", cutting)]
    assert tokenize("\n".join([*lines, ""]), cutting) == apart


def test_chinese_is_built_as_it_comes_and_quoted_as_written():
    options = {"patterns": ["X和Y"], "min_count": 1, "terms": ["香蕉和苹果"]}
    spembed.build(CHINESE * 2, **options).save("model", text=True)
    model = spembed.load("model")
    assert model.settings["language"] == "zh" and "香蕉和苹果" in model
    assert model.explain("苹果", "香蕉").patterns[0].examples == CHINESE[:1]
    assert model.uses("喜欢苹果")[0].after == CHINESE[0][5:]
    assert [word for word, _ in model.antonyms("大")] == ["小"]
    (row,) = spembed.DocumentVectorizer(model).fit_transform(["苹果手机"])
    assert row @ model["苹果"] > 0.3


def test_two_words_that_only_make_up_a_third_are_no_opposites():
    text = [*CHINESE, "这个，疼。这个，痛。疼痛不好。"] * 5
    model = spembed.build(text, patterns=["X和Y"], min_count=1)
    assert {"疼", "痛", "疼痛"} <= set(model) and not model.antonyms("疼")


def test_text_with_spaces_needs_no_extra_and_other_text_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "rjieba", None)
    segmenters._cutter.cache_clear()
    Path("cut.txt").write_text("我 喜欢 苹果 和 香蕉 。\n")
    Path("patterns.txt").write_text("X 和 Y\n")
    run("build cut.txt --patterns patterns.txt --min-count 1")
    Path("raw.txt").write_text("\n".join(CHINESE))
    refused(f"build raw.txt {TINY_FLAGS}", "'segment'")
    assert "苹果" in spembed.Workspace().load()


def test_terms_take_no_words_place_under_the_cap():
    text, options = (
        ["trash can and dust bin", "trash can and dust"],
        TINY_OPTIONS | {"max_words": 4},
    )
    words = set(spembed.build(text, **options))
    assert set(spembed.build(text, terms=["trash can"], **options)) == words | {"trash can"}
