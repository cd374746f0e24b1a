"""The Python API, for every recipe."""

import os
import pickle
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks
from support import SPEMBED, TINY, TINY_FLAGS, TINY_OPTIONS, arrays, run, run_json

import spembed


def test_every_public_name_exists():
    assert all(getattr(spembed, name) for name in spembed.__all__)


def test_queries_agree_with_the_vectors(model):
    assert "War" in model and "zzyzx" not in model and len(model) == len(list(model))
    war, peace, army = model[["war", "peace", "army"]]
    assert model["war"].shape == (model.vector_size,) and war @ war == pytest.approx(1, abs=5e-4)
    assert model.similarity("war", "peace") == pytest.approx(war @ peace, abs=1e-5)

    query = war + army - peace
    scores = model[list(model)] @ query / np.linalg.norm(query)
    ranked = [model.index_to_key[row] for row in np.argsort(-scores)]
    found = model.most_similar(["war", "army"], ["peace"], topn=5)
    assert [word for word, _ in found] == [w for w in ranked if w not in ("war", "peace", "army")][
        :5
    ]


def test_real_text_gives_sensible_answers(built):
    hybrid = built.load("hybrid")
    assert "troop" in dict(hybrid.most_similar("army"))
    assert hybrid.doesnt_match(["france", "spain", "germany", "wheat"]) == "wheat"
    grown = run_json(f"expand france spain --against wheat cotton --top 10 -w {built.path}")
    assert {"portugal", "russia", "italy", "germany"} & {
        entry["word"] for entry in grown["neighbours"]
    }


def test_antonyms_are_found_or_left_out(model):
    assert model.antonyms("public")[0][0] == "private"
    assert model.antonyms("congress") == []


def test_a_small_text_shows_its_opposites(tiny):
    assert [entry["word"] for entry in run_json("antonyms hot")["neighbours"]] == ["cold"]


def test_an_unknown_word_is_a_key_error(model):
    with pytest.raises(KeyError, match=r"'goverment'.*government"):
        model.most_similar(["war", "goverment"])


@pytest.mark.parametrize("recipe", ["sp", "hybrid", "schwartz2015", "window"])
def test_explain_counts_and_quotes_exactly_without_the_corpus(recipe):
    Path("tiny.txt").write_text(TINY)
    run(f"build tiny.txt {TINY_FLAGS} --recipe {recipe} --no-lemmas")
    run("save kept --text")
    Path("tiny.txt").unlink()
    shutil.rmtree("spembed-work")
    found = run_json("explain cats dogs --name ./kept")
    (pattern,) = found["patterns"]
    assert (found["count"], pattern["pattern"], pattern["forward"], pattern["reverse"]) == (
        2,
        "X and Y",
        1,
        1,
    )
    assert sorted(source["line"] for source in pattern["sources"]) == [1, 2]
    for example, source in zip(pattern["examples"], pattern["sources"], strict=True):
        assert (example, source["file"]) == (TINY.split("\n")[source["line"] - 1], "tiny.txt")
    assert "tiny.txt:2" in run("explain cats dogs --name ./kept").stdout


def test_explain_names_the_shared_neighbours():
    found = spembed.build(TINY.split("\n"), recipe="sp", **TINY_OPTIONS).explain("cow", "cat")
    assert {entry["word"] for entry in found.shared_neighbours} == {"dog", "horses"}


@pytest.mark.parametrize("recipe", ["sp", "hybrid"])
def test_explain_knows_what_beta_did(built, recipe):
    shutil.copytree(built.path, "copy", ignore=shutil.ignore_patterns("models"))
    neutral, pulled = (
        spembed.Workspace("copy")
        .build(recipe=recipe, beta=beta, min_count=20)
        .similarity("war", "peace")
        for beta in (0, -5)
    )
    found = built.load(recipe).explain("war", "peace")
    assert found.similarity_without_beta == pytest.approx(neutral, abs=2e-3)
    assert found.similarity < neutral < pulled


def test_terms_count_as_one_word():
    text = [
        "New  York and Los Angeles",
        "new york city and los angeles",
        "a renew york and los angeles",
    ]
    vectors = spembed.build(
        text, recipe="sp", terms=["new york", "New York City", "los\u00a0angeles"], **TINY_OPTIONS
    )
    assert {"los angeles", "new york", "new york city", "york", "city"} <= set(vectors)
    found = vectors.explain("New York", "los_angeles")
    assert found.count == 1 and found.patterns[0].examples == [text[0]]


def test_phrases_never_swallow_a_pattern_word(speeches):
    vectors = spembed.build(speeches, phrases=True, patterns="schwartz2015")
    phrases = [word.split() for word in vectors if " " in word]
    assert ["soviet", "union"] in phrases and any(len(phrase) == 3 for phrase in phrases)
    assert not {word for phrase in phrases for word in phrase} & {
        "and",
        "or",
        "to",
        "rather",
        "well",
    }


@pytest.mark.parametrize(("recipe", "word"), [("sp", "hot"), ("hybrid", "dog")])
def test_any_relation_can_be_weighed(recipe, word):
    text = TINY.split("\n") + [f"a horse beside {word}"] * 3
    options = {"patterns": ["X and Y", "X beside Y | near"], "min_count": 1, "recipe": recipe}
    low, middle, high = (
        spembed.build(text, weights={"near": weight}, **options).similarity("horse", word)
        for weight in (-2, 0, 2)
    )
    assert low < middle < high


@pytest.mark.slow
@settings(max_examples=10)
@given(
    st.lists(
        st.text(st.characters(categories=["L"], max_codepoint=0x2FFF), min_size=1, max_size=5),
        max_size=8,
    ),
    st.sampled_from(["sp", "hybrid", "window"]),
)
def test_saving_and_loading_changes_nothing(words, recipe):
    first = spembed.build([" and ".join(["cat", *words, "dog"])], recipe=recipe, **TINY_OPTIONS)
    expected = list(first), first.settings, first[list(first)].tolist(), arrays(first)
    first.save("saved", text=True, force=True)
    del first
    second = spembed.load("saved")
    assert (
        list(second),
        second.settings,
        second[list(second)].tolist(),
        arrays(second),
    ) == expected


def test_documents_become_vectors_inside_a_pipeline(model):
    military = [
        "The army and navy.",
        "Soldiers and sailors",
        "navy officers",
        "Army troops",
        "officers, soldiers",
        "troops, sailors",
    ]
    money = [
        "Taxes and revenue.",
        "revenue, expenditures",
        "receipts and expenditures",
        "taxes, receipts",
        "revenue",
        "Taxes!",
    ]
    pipeline = make_pipeline(spembed.DocumentVectorizer(model), LogisticRegression())
    assert cross_val_score(pipeline, military + money, [0] * 6 + [1] * 6, cv=3).mean() > 0.8
    fitted = pickle.loads(pickle.dumps(pipeline.fit(military + money, [0] * 6 + [1] * 6)))
    assert fitted.predict(["the navy", "the revenue"]).tolist() == [0, 1]
    assert not fitted[0].transform(["", None]).any()
    assert np.allclose(fitted[0].transform(money), model.encode(money), atol=1e-5)


def test_most_similar_takes_what_gensims_does(model):
    expected = model.most_similar(["war", "army"], ["peace"])
    assert model.most_similar([("war", 1), ("army", 1), ("peace", -1)]) == expected
    assert model.most_similar(model["war"], topn=1)[0][0] == "war"
    scores = model.most_similar("war", topn=None)
    assert scores[1] == pytest.approx(model.similarity("war", model.index_to_key[1]), abs=1e-5)


def test_each_row_of_a_shuffled_table_gets_its_own_vector(built):
    table = pandas.DataFrame({"text": ["the army", "taxes", "peace"]}, index=[2, 0, 1])
    vectorizer = spembed.DocumentVectorizer(built.load("hybrid"))
    expected = vectorizer.fit_transform(list(table["text"]))
    for column in ("text", ["text"]):
        columns = ColumnTransformer([("words", vectorizer, column)]).set_output(transform="pandas")
        for found in (columns.fit_transform(table), columns.transform(table)):
            assert list(found.index) == [2, 0, 1] and np.allclose(found, expected)
    assert np.allclose(vectorizer.transform([["the", "army"]]), expected[:1])


def test_the_vectorizer_passes_scikit_learns_checks_of_its_interface(tiny):
    vectorizer = spembed.DocumentVectorizer(tiny)
    for name in ("no_attributes_set_in_init", "get_params_invariance", "set_params"):
        getattr(estimator_checks, f"check_{name}")("DocumentVectorizer", vectorizer)
    with pytest.raises(NotFittedError):
        vectorizer.transform(["cats"])


def test_piped_output_is_utf_8_in_any_locale():
    spembed.Workspace().build(["кот и пёс"], patterns=["X и Y"], min_count=1, language="und")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "пёс".encode() in subprocess.check_output([*SPEMBED, "similar", "кот"], env=environment)
