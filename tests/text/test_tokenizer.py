import re
import unicodedata
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import corpus_of, lines_read, stream_tokens, type_names

from spembed.text import shards
from spembed.text.stream import TokenStream
from spembed.text.tokens import interning, tokenizer
from spembed.text.tokens.normaliser import (
    INVISIBLES,
    JOINERS,
    LINE_ENDS,
    PLAIN_TOKENIZATION,
    Tokenization,
    fold,
)
from spembed.text.tokens.tokenizer import as_bytes, find_tokens, tokenize

tricky = st.sampled_from("ab Z9-'’.,\n\r\t\u00a0\u00ad\u0301é—कि語🙂\0")
texts = st.text(tricky | tricky | st.characters(codec="utf-8", max_codepoint=0x33FFF), max_size=150)


def character_class(character):
    if character in "-.":
        return character
    for members, kind in ((LINE_ENDS, "p"), (JOINERS, "j"), (INVISIBLES, "m")):
        if character in members:
            return kind
    category = unicodedata.category(character)[0]
    return {"L": "w", "N": "w", "M": "m", "P": "p", "S": "p"}.get(category, " ")


def naive_tokens(text):
    classes = "".join(map(character_class, text))
    found = re.finditer(r"w(?:[wm]|[j-](?=w))*|\.+|-+|[jp]", classes)
    return [text[token.start() : token.end()] for token in found]


def fast_tokens(raw, tokenization=PLAIN_TOKENIZATION):
    spans = zip(*find_tokens(np.frombuffer(raw, np.uint8), tokenization), strict=True)
    return [raw[start:end].decode() for start, end in spans]


@settings(max_examples=400)
@given(texts)
def test_tokens_match_the_twin(text):
    assert fast_tokens(text.encode(), Tokenization(version=1)) == naive_tokens(text)


# In small letters and with no emoji or URL, whose rules have examples in test_words.py.
PIECE = r"[a-z0-9]+(?:['-][a-z0-9]+)*"
COMPOUND = re.compile(
    rf"(?:(?<![a-z0-9])[#@](?=[a-z]))?{PIECE}(?:(?:_+|[&@]|(?<=\d),(?=\d)){PIECE})*|-+|\S"
)


@settings(max_examples=400)
@given(st.text("ab1 _&@,-'(", max_size=30))
def test_compounds_match_the_twin(text):
    assert fast_tokens(text.encode()) == COMPOUND.findall(text)


@given(st.lists(st.lists(st.sampled_from(["l", "il", "eau"]), min_size=1, max_size=4)), st.data())
def test_clitics_match_the_twin(words, data):
    words = [data.draw(st.sampled_from("'-")).join(parts) for parts in words]
    expected = []
    for word in words:
        elided, rest = re.fullmatch("((?:l')*)(.+)", word).groups()
        expected += ["l'"] * (len(elided) // 2) + re.sub("-il$", " il", rest).split()
    assert (
        fast_tokens(" ".join(words).encode(), Tokenization(elided=("l'",), clitics=("-il",)))
        == expected
    )


@settings(max_examples=200)
@given(texts, st.integers(1, 40), st.integers(1, 40))
def test_no_cut_changes_the_tokens(text, block, shard):
    raw = text.encode()
    parts = list(shards.cut_shards((raw[i : i + block] for i in range(0, len(raw), block)), shard))
    assert b"".join(parts) == raw
    assert [token for part in parts for token in fast_tokens(bytes(part))] == fast_tokens(raw)


@given(st.lists(texts, min_size=1, max_size=4), st.integers(8, 200), st.integers(1, 3))
def test_stored_ids_spell_the_text(sentences, shard_bytes, jobs):
    sentences = [*sentences, "end"]  # A text without a letter is skipped.
    lines = (text.removesuffix("\n").replace("\r\n", "\n") + "\n" for text in sentences)
    expected = [fold(token) for token in fast_tokens("".join(lines).encode())]
    with corpus_of(sentences, shard_bytes, jobs) as (vocabulary, _):
        names = type_names(vocabulary)
        assert stream_tokens(TokenStream.open(vocabulary), names) == expected
        assert dict(zip(names, vocabulary.counts.tolist(), strict=True)) == Counter(expected)


@given(texts)
def test_token_kinds_match_the_twin(text):
    def kind(token):
        categories = {unicodedata.category(character)[0] for character in token}
        if "L" in categories or re.match(
            "[\u2600-\u27bf\u2b1b-\u2b55\U0001f000-\U0001faff]", token
        ):
            return tokenizer.LETTER
        return tokenizer.DIGIT if "N" in categories else tokenizer.PUNCTUATION

    kinds = tokenizer.token_kinds(
        as_bytes(text), *find_tokens(as_bytes(text), Tokenization(version=1))
    )
    assert kinds.tolist() == list(map(kind, naive_tokens(text)))


words = st.builds(
    str.__add__,
    st.sampled_from(["", "x" * 7, "x" * 14, "x" * 40]),
    st.text("abé", min_size=1, max_size=3),
)


@given(st.lists(st.lists(words, min_size=1, max_size=60), max_size=4))
def test_string_table_numbers_like_a_dictionary(batches):
    table, numbers = interning.StringTable(2), {}
    for batch in batches:
        blob = as_bytes("".join(f"{word} " for word in batch))
        assert table.add_blob(blob).tolist() == [numbers.setdefault(w, len(numbers)) for w in batch]
        assert interning.strings(interning.select(blob, np.arange(len(batch))[::-1])) == batch[::-1]
    assert interning.strings(table.blob) == list(numbers)


@pytest.mark.parametrize(
    "text",
    [
        "बिल्ली और कुत्ता",
        "قطة و كلب",
        "γάτες και σκύλοι",
        "кошки и собаки",
        "well-known o'clock don't",
    ],
)
def test_words_stay_whole(text):
    assert tokenize(text) == unicodedata.normalize("NFC", text).split()


def test_an_overlong_token_is_a_counted_boundary(caplog):
    assert lines_read([f"cats {'x' * 1001} dogs {'y' * 1000}"]) == ["cats", f"dogs {'y' * 1000}"]
    assert "Skipped 1 run(s) of more than 1000 bytes" in caplog.text


def test_a_token_longer_than_a_shard_is_skipped():
    assert lines_read([f"cats {'é' * 200_000} dogs"], shard_bytes=70_000) == ["cats", "dogs"]
