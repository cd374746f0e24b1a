"""Every word as its author wrote it, under a headword that the text vouches for."""

import shutil
from pathlib import Path

import pytest
from support import ROOT, TINY_FLAGS, TINY_OPTIONS, lines_read, refused, run, run_json

import spembed
from spembed.patterns.languages import load_language
from spembed.text.tokens.tokenizer import tokenize

WHOLE = [
    *("new_york", "c++", "c#", "u.s.", "at&t", "node.js", ".net", "#rain", "@anna", "cryo-em"),
    *("https://example.org/a_(b)?c=1", "anna@example.org", "2,4-dinitrophenol", "ca2+-dependent"),
    *("col·lecció", "🙂", "👍🏽", "👨\u200d👩\u200d👧", "🇫🇷"),
]


def build(*lines, **options):
    """With `sp`, only the words that a pattern joins have a row."""
    return spembed.build(list(lines), recipe="sp", **TINY_OPTIONS | options)


@pytest.mark.parametrize("word", WHOLE)
def test_a_word_stays_whole_and_sheds_the_sentences_punctuation(word):
    assert tokenize(f'({word}), " {word}" {word}; so') == [
        "(",
        word,
        ")",
        ",",
        '"',
        word,
        '"',
        word,
        ";",
        "so",
    ]


def test_such_words_are_counted_quoted_and_found():
    text = [f"We like Java and {word.upper()}!" for word in WHOLE]
    vectors = build(*text, keep_identifiers=True)
    assert set(vectors) == {"java", *WHOLE}
    for word, line in zip(WHOLE, text, strict=True):
        assert vectors.explain("java", word.upper()).patterns[0].examples[0] in line


@pytest.mark.parametrize(
    ("language", "text", "tokens"),
    [
        (
            "fr",
            "L’Ukraine, dit-il, a aujourd'hui rendez-vous",
            "l' ukraine , dit il , a aujourd'hui rendez-vous",
        ),
        ("it", "dell'acqua e dell' olio", "dell' acqua e dell' olio"),
        ("en", "o'clock and/or _so_ end.Next", "o'clock and / or _ so _ end . next"),
        ("tr", "İnsan IŞIK", "insan ışık"),
        ("ru", "за́мок йод", "замок йод"),
        ("fr", "ſoleil", "soleil"),
        ("en", "\u00b5m \u03bcm", "\u03bcm \u03bcm"),
    ],
)
def test_a_language_cuts_and_folds_by_its_rules(language, text, tokens):
    assert lines_read([text], tokenization=load_language(language).tokenization) == [tokens]


def test_a_guessed_language_cuts_the_text_too():
    text = ["Elle a vu le chat et l'oiseau dans le jardin, puis le coeur et le cœur de la ville."]
    vectors = build(*text, "Il dit que le cœur et le chat sont là.", patterns=["X et {le|l'} Y"])
    assert (
        set(vectors) == {"chat", "oiseau", "cœur"} and "coeur" in vectors and "l’oiseau" in vectors
    )
    assert vectors.explain("chat", "oiseau").patterns[0].examples == text


def test_a_users_own_tokens_are_never_split_or_joined():
    words = ["a/b", "and", "l'eau", "and", "New York", "and", "(x)", "and", "c", "+", "+"]
    assert set(build(words, language="fr", lemmas=False)) == {
        "a/b",
        "l'eau",
        "new york",
        "(x)",
        "c",
    }
    run(
        f"build - {TINY_FLAGS} --recipe sp --tokenized",
        input="Dogs, and a/b\u00a0and cats\nhorses and cat\n",
    )
    vectors = spembed.Workspace().load()
    assert set(vectors) == {"dogs,", "a/b", "cat", "horses"}
    assert vectors.explain("a/b", "cat").patterns[0].examples == ["Dogs, and a/b and cats"]


def test_unwrapping_mends_broken_words():
    Path("a.txt").write_text(
        "a well-known man, the physi-\ncists and well-\nknown Anglo-\nSaxons\ncats and dogs"
    )
    assert lines_read("a.txt", unwrap=True) == [
        "a well-known man , the physicists and well-known anglo-saxons cats and dogs"
    ]
    vectors = spembed.build("a.txt", unwrap=True, **TINY_OPTIONS)
    assert vectors.explain("cats", "dogs").patterns[0].sources[0]["line"] == 5


HEADWORDS = {
    **{
        "developed": "develop",
        "signalling": "signal",
        "fixed": "fix",
        "asses": "ass",
        "gone": "go",
    },
    **{"worse": "bad", "states": "state", "bigger": "big", "stared": "stared", "horses": "horses"},
    **{word: word.lower() for word in ("second-largest", "US", "1990s", "cryo-EM", "EM", "NOS")},
}


def test_a_headword_is_a_spelling_of_the_text():
    words = [*HEADWORDS, *HEADWORDS.values(), "they", "we", "no", "as", "star", "wrong", "States"]
    words = [word for word in words if word not in ("us", "em", "nos")]
    vectors = build(*(f"the oak and {word}" for word in words))
    assert {word: vectors.explain(word, "oak").words[0] for word in HEADWORDS} == HEADWORDS
    assert set(vectors) <= {"oak", *map(str.lower, words)} and "develope" not in vectors
    assert set(build("कुत्ता और बिल्ली", patterns=["X और Y"])) == {"कुत्ता", "बिल्ली"}


def test_real_text_keeps_other_words_and_names_apart(built, speeches):
    vectors, text = built.load("hybrid"), set(tokenize(speeches.read_text()))
    assert set(vectors) <= text
    assert {"armies", "army"} <= dict(vectors.forms("army")).keys()
    assert "took" in dict(vectors.forms("take"))
    assert {"training", "united"} <= set(vectors)


def test_pooling_is_shown_and_can_be_overruled(tiny):
    assert run_json("forms dogs") == {
        "word": "dog",
        "forms": [{"form": "dogs", "count": 4}, {"form": "dog", "count": 1}],
    }
    Path("table.csv").write_text("Form;Lemma\r\nDogs;dogs\r\ncows;cattle\r\nhorses;cattle\r\n")
    run(f"build {TINY_FLAGS} --lemma-table table.csv")
    vectors = spembed.Workspace().load()
    assert vectors.forms("dog") == [("dog", 1)]
    assert vectors.forms("cattle") == [("horses", 2), ("cows", 2)]
    Path("table.csv").write_text("cows,cattle\ncows,cow\n")
    refused(f"build {TINY_FLAGS} --lemma-table table.csv", "table.csv, line 2")


def test_inflections_of_a_term_find_the_term():
    vectors = build("a stem cell and neuron", "the stem cells and glia", terms=["stem cell"])
    assert vectors.forms("Stem Cells") == [("stem cell", 2)] == vectors.forms("stem_cells")


def test_an_old_workspace_never_mixes_old_and_new_tokens():
    shutil.unpack_archive(ROOT / "tests" / "saved" / "format-1-recipes.zip")
    Path("tiny.txt").unlink()
    workspace = spembed.Workspace("workspace")
    workspace.add(["Java and C++"], keep_case=False)
    new, old = workspace.build(**TINY_OPTIONS), workspace.load("sp")
    assert new.explain("java", "c++").count == 2 and "c" not in new and "new_york" in list(new)
    assert old.explain("java", "c").count == 1 and "c++" not in old


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Pes a mačka sú v dome, ktorý je na kopci, a nie sú to jediné zvieratá v dedine.", "sk"),
        ("Pas i mačka su u kući koja je na brdu, a to nisu jedine životinje u ovom selu.", "hbs"),
        ("Кучето и мачката се во куќата што е на ридот, и тие не се единствените животни.", "mk"),
        (
            "Anjing dan kucing itu berada di dalam rumah kerana hujan, tetapi tidak mahu keluar.",
            "ms",
        ),
        ("xqz vbn kkjh trrw ppoi zzxc", "und"),
        (
            "The cat and the dog are in it. " * 100 + "Der Hund und die Katze sind hier. " * 100,
            "und",
        ),
    ],
)
def test_a_language_is_known_or_called_unknown(text, code):
    assert build(text, "ba , ko", patterns=["X , Y"]).settings["language"] == code


def test_all_usual_codes_name_a_language():
    given = ["eng", "deu", "ger", "no", "hr", "pt-BR", "Italian", "zul"]
    codes = [load_language(name).code for name in given]
    assert codes == ["en", "de", "de", "nb", "hbs", "pt", "it", "zul"]
