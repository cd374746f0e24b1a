"""The kernels that mark and cut a text, against naive twins and against the exported tokenizer."""

import re
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spembed.analysis import nearest_sentences
from spembed.patterns.languages import load_language
from spembed.sentences.encoder import _add_rows
from spembed.sentences.marking import Marker
from spembed.sentences.portable import tokenizer_of
from spembed.sentences.tokens import Tokens
from spembed.sentences.trie import Trie, as_codes, as_text

WORDS = {
    "en": "not don't n't no longer but so I only can't wait or why Good GOOD unfair fair trash can "
    "no-brainer ΟΔΟΣ ﬁne İ 3.5 goood 😀 <b> ~ ! , . \n _",
    "zh": "不 没有 不错 差不多 但 不过 好 喜欢 很 ， 。 USB 要",
    "ru": "не только но ёж ежи хорошо тем менее , никогда",
}
KNOWN = ["good", "fair", "trash", "can", "no-brainer", "好", "喜欢", "不错", "ёж", "хорошо", "οδός"]


@cache
def tokens_of(code):
    words = [*KNOWN, "trash can"]
    shares = 0.01 / np.arange(1, len(words) + 1)
    tokens = Tokens(Marker.of(load_language(code)), words, shares, [("ежи", 8)], ["un"])
    return tokens, tokenizer_of(tokens)


@pytest.mark.parametrize(
    ("code", "text", "marked"),
    [
        ("en", "Not very good, but OK", "!~<very>~<good>.<but><ok>"),
        ("en", "It doesn’t fit and it leaks", "<it>!~<fit><and><it><leaks>"),
        ("en", "never a b c d", "!~<a>~<b>~<c><d>"),
        ("en", "not only cheap; I can't wait", "<not><only><cheap>.<i><can><t><wait>"),
        ("de", "Gut, aber es passt nicht.", "<gut>.<aber>~<es>~<passt>!."),
        ("it", "non è l'ideale", "!~<è>~<l>~<ideale>"),
        ("ru", "Не только ёж не плох", "<не><только><еж>!~<плох>"),
        ("zh", "不错，不喜欢", "<不><错>.!~<喜>~<欢>"),
    ],
)
def test_what_a_negator_reaches(code, text, marked):
    assert as_text(Marker.of(load_language(code)).marked([text])) == f"{marked}\0"


@pytest.mark.slow
@pytest.mark.parametrize("code", WORDS)
@settings(max_examples=300)
@given(data=st.data())
def test_the_exported_tokenizer_gives_the_same_tokens(code, data):
    words = st.lists(st.sampled_from(WORDS[code].split(" ")), max_size=12)
    texts = data.draw(st.lists(words.map(("" if code == "zh" else " ").join), max_size=3))
    tokens, tokenizer = tokens_of(code)
    marked = as_text(tokens.marker.marked(texts)).split("\0")[:-1]
    assert marked == list(map(tokenizer.normalizer.normalize_str, texts))
    rows, ends = tokens.rows_in(texts)
    for text, found in zip(texts, np.split(rows, ends), strict=False):
        ids = [one for one in tokenizer.encode(text).ids if one < len(tokens.rows)]
        assert found[::-1].tolist() == tokens.rows[ids].tolist()


@given(st.lists(st.text("abc", min_size=1, max_size=4), unique=True), st.text("abcd", max_size=20))
def test_the_longest_entries_match_the_twin(entries, text):
    found = Trie.of(entries).longest(as_codes(f"{text}\0"), np.arange(len(text)))
    starts = ([len(one) for one in entries if text.startswith(one, at)] for at in range(len(text)))
    assert found.tolist() == [max(lengths, default=0) for lengths in starts]


@given(st.lists(st.lists(st.integers(0, 4), max_size=6), max_size=5))
def test_sums_of_rows_match_the_twin(texts):
    table = np.arange(15, dtype=np.float32).reshape(5, 3)
    rows = np.array([row for text in texts for row in text], np.int32)
    found = _add_rows(rows, np.cumsum(list(map(len, texts)), dtype=np.int64), table)
    assert found.tolist() == [table[text].sum(axis=0).tolist() for text in texts]


@given(st.text("aaan,.", max_size=40))
def test_rough_scores_match_the_twin(text):
    tokens = np.array(list(map("an,.".index, text)), np.int32)
    dots, squares = np.array([[1.0, -2], [0, 0], [0, 0], [0, 0]]), np.array([1.0, 0, 0, 0])
    found = nearest_sentences._rough_scores(tokens, np.arange(4, dtype=np.uint8), dots, squares)[1]
    expected = [
        (words - 3 * len("".join(re.findall("n(a{1,3})", sentence)))) / words**0.5
        for sentence in text.split(".")
        if (words := sentence.count("a"))
    ]
    assert found == pytest.approx(expected, abs=1e-4)


def test_a_rare_hyphenated_word_does_not_swallow_its_phrase():
    fill = [f"w{number}" for number in range(3000)]
    words = ["easy", "to", "use", "t", "shirt", "t-shirt", *fill, "easy-to-use", "co-op"]
    tokens = Tokens(Marker.of(load_language("en")), words, np.full(len(words), 1e-4), [])
    rows, _ = tokens.rows_in(["easy to use, t-shirt co-op"])
    found = [words[row] for row in rows if row < len(words)]
    assert sorted(found) == ["co-op", "easy", "t-shirt", "to", "use"]
