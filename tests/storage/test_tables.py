"""Ratings, word lists and pattern files, as spreadsheets and people save them."""

from pathlib import Path

import pytest
from support import ROOT, public_data

from spembed import SpembedError, build, load
from spembed.evaluation.datasets import load_dataset
from spembed.patterns.files import read_patterns
from spembed.patterns.languages import load_language, resolve_patterns
from spembed.storage.tables import read_word_list
from spembed.text import terms


def saved(text, encoding="utf-8"):
    Path("file.txt").write_bytes(text.encode(encoding))
    return Path("file.txt")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "sun\tmoon\t7.5\ncafé\tbar\t2\n",
        "sun moon 7.5\r\ncafé  bar 2",
        "word1,word2,score\rsun,moon,7.5\rcafé,bar,2\r",
        "My ratings;;\n;;\nWort 1;Wort 2;Wert\nsun;moon;7,5\n;;\ncafé;bar;2\n",
        'sep=,\n"sun","moon","7,5"\n"café","bar","2"\n',
        "id,word1,word2,sd,mean\n1,sun,moon,0.1,7.5\n2,café,bar,0.3,2\n",
        "# by someone\nSUN-n MOON-n 7.5\ncafé-n bar-n 2\n",
    ],
)
def test_ratings_load_in_any_form(text, encoding):
    ratings = load_dataset(saved(text, encoding))
    assert [(a.lower(), b.lower()) for a, b in ratings.pairs] == [("sun", "moon"), ("café", "bar")]
    assert ratings.scores.tolist() == [7.5, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("sun,moon,high\ncat,dog,low\n", "line 2.*no numeric column"),
        ("sun,moon,7\ncat,dog,\ncup,mug,9\n", "line 2"),
        ("sun,moon,NaN\ncat,dog,7\n", "line 1"),
        ("word1,word2,score\nsun,moon,\ncat,dog,7\n", "line 2"),
        ("word1,word2,score\nsun,moon,about 7\nup,down,#N/A\ncat,dog,7\n", "line 2"),
        ("id,word1,word2,score\n1,sun,moon,\n2,cat,dog,\n3,cup,mug,\n", "line 2.*count the rows"),
        ("word1,word2,score\nsun,moon,7,5\n", "line 2.*decimal comma"),
    ],
)
def test_bad_ratings_are_named(text, message):
    with pytest.raises(SpembedError, match=f"file.txt.*{message}"):
        load_dataset(saved(text))


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("SimLex-999.txt", 999),
        ("wordsim353-combined.tab", 353),
        ("EN-WS-353-SIM.txt", 203),
        ("EN-WS-353-REL.txt", 252),
        ("SimVerb-500-dev.txt", 500),
        ("MEN_dataset_lemma_form.dev", 2000),
        ("antsyn-adjective-pairs.val", 398),
        ("antsyn-noun-pairs.val", 206),
        ("antsyn-verb-pairs.val", 182),
        ("hyperlex-dev.txt", 85),
        ("simlex-german.txt", 999),
        ("question-antonyms.dat", 200),
    ],
)
def test_published_files_load_as_they_are(name, size):
    loaded = load_dataset(public_data(name))
    assert len(loaded.questions if name.startswith("question") else loaded.pairs) == size


def test_built_in_simlex_is_the_published_one():
    ours, theirs = load_dataset("simlex999"), load_dataset(public_data("SimLex-999.txt"))
    assert (ours.pairs, ours.pos, ours.scores.tolist()) == (
        theirs.pairs,
        theirs.pos,
        theirs.scores.tolist(),
    )


@pytest.mark.parametrize(
    "text",
    [
        "X and Y\nfrom X to Y | antonym\n",
        "X\u00a0and\u00a0Y\nfrom X to Y\u00a0|\u00a0antonym\n",
        "# mine\r\n\r\nx AND y  # plain\r\nFrom X to Y\tAntonym",
        "My patterns;\npattern;role\nX and Y;symmetric\nfrom X to Y;antonym\n;\n",
        '\ufeffpattern,role\n"X and Y",\n"from X to Y","antonym"\n',
    ],
)
def test_pattern_files_load_in_any_form(text):
    found = [(pattern.text, pattern.role) for pattern in read_patterns(saved(text)).patterns]
    assert found == [("X and Y", "symmetric"), ("from X to Y", "antonym")]


def test_shipped_patterns_are_complete():
    assert len(resolve_patterns("schwartz2015").patterns) == 11
    codes = [file.stem for file in (ROOT / "patterns").glob("*.txt") if len(file.stem) <= 3]
    assert len(codes) >= 26
    for language in map(load_language, codes):
        assert {"antonym", "contrast", "list"} <= {pattern.role for pattern in language.patterns}
        assert language.prefixes and language.directives["conjunction"]


@pytest.mark.parametrize(
    "text",
    [
        "sun\nnew york\n",
        "Word;Count\r\nsun;3\r\n;\r\nnew york;2",
        'My list\n\nterm\n"sun"\n new york ',
    ],
)
def test_word_lists_load_in_any_form(text):
    assert read_word_list(saved(text), "list") == ["sun", "new york"]


def test_patterns_and_terms_have_limits(monkeypatch):
    with pytest.raises(SpembedError, match="more than 2,000 patterns"):
        resolve_patterns([f"X w{number} Y" for number in range(2001)])
    with pytest.raises(SpembedError, match="33 tokens"):
        build(["a and b"], patterns="schwartz2015", terms=["word " * 33])
    monkeypatch.setattr(terms, "MAX_TERMS", 2)
    with pytest.raises(SpembedError, match="3 terms are too many"):
        build(["a and b"], patterns="schwartz2015", terms=["a b", "c d", "e f"])


@pytest.mark.parametrize("entries", [["vitamin-a"], ["#cats", "dogs"], ["2,4-dinitrophenol"]])
def test_a_word_list_keeps_its_entries_as_written(entries):
    assert read_word_list(saved("# mine\n" + "\n".join(entries)), "list") == entries


def test_analogies_may_have_an_index_column():
    loaded = load_dataset(saved("id,a,b,c,d\n1,hot,cold,wet,dry\n2,up,down,in,out\n"))
    assert loaded.questions == [("hot", "cold", "wet", "dry"), ("up", "down", "in", "out")]


def test_vector_keys_may_hold_tags_and_control_characters():
    vectors = load(saved("3 2\nriver_NOUN 1 0\na\x01b 0 1\nriver_VERB 1 1\n"))
    assert vectors["river"].tolist() == [1, 0] and vectors["a\x01b"].tolist() == [0, 1]


def test_a_pattern_may_have_choices_and_end_a_clause():
    patterns = [
        "between {the|} X and {the|a|} Y | contrast",
        "X or Y {end}",
        "@negating-prefixes in im",
    ]
    text = ["between the hot and cold", "hot or cold", "hot or cold; so", "hot or cold water"]
    found = build(text, patterns=patterns, min_count=1, recipe="hybrid").explain("hot", "cold")
    counts = {pattern.pattern: pattern.count for pattern in found.patterns}
    assert counts == {"between the X and Y": 1, "X or Y {end}": 2}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("@prefixes in", "negating-prefixes"),
        ("X {a|b Y", "bar"),
        ("X Y {end}", "a word"),
        ("{a|b} " * 12, "2,000"),
    ],
)
def test_a_mistake_in_a_pattern_file_is_named_with_its_line(line, message):
    with pytest.raises(SpembedError, match=f"line 2.*{message}"):
        read_patterns(saved(f"X and Y\n{line}"))
