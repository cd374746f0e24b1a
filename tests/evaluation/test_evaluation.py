import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score
from support import refused, run, run_json

import spembed
from spembed.embedding.recipes import RECIPES
from spembed.evaluation import statistics, tune
from spembed.evaluation.datasets import load_dataset

VECTORS = {
    "man": (1, 0, 0),
    "woman": (1, 1, 0),
    "king": (1, 0, 2),
    "queen": (1, 1, 2),
    "pear": (-1, 0, 0),
}
GLOVE = "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in VECTORS.items())
BINARY = b"5 3\n" + b"".join(
    f"{w} ".encode() + struct.pack("<3f", *row) for w, row in VECTORS.items()
)
RATINGS = "king,queen,9\nman,woman,8\nman,king,3\nman,pear,1\nman,zebra,10\n"


def score(data, vectors=GLOVE):
    Path("data.csv").write_text(data)
    Path("v.txt").write_bytes(vectors.encode() if isinstance(vectors, str) else vectors)
    return "eval data.csv --vectors v.txt"


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 1), st.integers(0, 3)), max_size=30))
def test_resampled_statistics_match_scipy_and_scikit_learn(rows):
    scores, gold, draws = np.array([*rows, (0, 0, 1), (1, 1, 1)]).T
    drawn = np.repeat(scores, draws), np.repeat(gold, draws)
    assert statistics.resampled_spearman(scores, gold)(draws) == pytest.approx(spearmanr(*drawn)[0])
    assert statistics.resampled_auc(scores, gold)(draws) == pytest.approx(
        roc_auc_score(1 - drawn[1], drawn[0])
    )


@pytest.mark.parametrize(
    "vectors", [GLOVE, "5 3\n" + GLOVE, "5 3\r\n" + GLOVE.replace("\n", " \r\n"), BINARY]
)
def test_an_unknown_word_scores_zero_in_anyones_vectors(vectors):
    (result,) = run_json(score(RATINGS, vectors))["results"]
    assert (result["pairs"], result["covered"], result["spearman_covered"]) == (5, 4, 1)
    assert result["spearman"] == pytest.approx(spearmanr([4, 3, 2, -1, 0], [9, 8, 3, 1, 10])[0])


def test_antonym_pairs_and_analogies_have_their_own_measures():
    pairs = "king\tqueen\t0\nman\tking\t0\nman\twoman\t1\nman\tpear\t1\n"
    assert run_json(score(pairs))["results"][0]["auc"] == 0.75
    (result,) = run_json(score(": family\nman woman king queen\nman woman king pear\n"))["results"]
    assert (result["accuracy"], result["pairs"]) == (0.5, 2)


def test_a_constant_score_is_undefined():
    command = score("king,queen,5\nman,woman,5\n")
    assert run_json(command)["results"][0]["spearman"] is None
    assert "undefined" in run(command).stdout and "nan" not in run(command).stdout


@pytest.mark.parametrize(
    ("data", "vectors", "parts"),
    [
        (RATINGS, "6 3\n" + GLOVE, ["v.txt, line 6", "truncated"]),
        (RATINGS, GLOVE + "plum 1 2\n", ["v.txt, line 6", "ragged"]),
        (RATINGS, GLOVE + "plum 1 2 3 4\n", ["v.txt, line 6", "ragged"]),
        (RATINGS, GLOVE + "plum 1 nan 3\n", ["v.txt, line 6", "NaN"]),
        (RATINGS, BINARY[:-3], ["v.txt, word 5", "truncated"]),
        (RATINGS, "", ["v.txt, line 1"]),
        ("w1,w2,score\nhund,katze,5\n", GLOVE, ["data.csv", "line 2", "language"]),
    ],
)
def test_bad_files_are_named(data, vectors, parts):
    refused(score(data, vectors), *parts)


def test_models_are_compared_in_pairs(built):
    found = run_json(
        f"eval simlex999 --name hybrid --name schwartz2015 --name hybrid -w {built.path}"
    )
    hybrid, paper, _ = (result["spearman"] for result in found["results"])
    different, same = found["comparisons"]
    assert different["difference"] == pytest.approx(hybrid - paper) and different["p_value"] < 0.05
    assert (same["difference"], same["p_value"]) == (0, 1)


def test_the_joint_model_mixes_cosines(built):
    ours, other = built.load("sp"), built.load("hybrid")
    joint = spembed.JointModel(ours, other, gamma=0.7)
    word, found = joint.most_similar("army", topn=1)[0]
    expected = 0.7 * ours.similarity("army", word) + 0.3 * other.similarity("army", word)
    assert [found, joint.similarity("army", word)] == pytest.approx([expected] * 2, abs=1e-5)
    command = (
        f"eval simlex999 -w {built.path} --name sp --joint {built.path}/models/hybrid --gamma 0.7"
    )
    assert (
        run_json(command)["results"][0]["spearman"] == spembed.evaluate(joint, "simlex999").spearman
    )


def test_tune_recovers_the_settings_that_made_the_ratings(built):
    shutil.copytree(built.path, "spembed-work")
    truth = spembed.Workspace().build(beta=5, neighbours=20, alpha=1, min_count=20)
    pairs = [pair for pair in load_dataset("simlex999").pairs if all(w in truth for w in pair)]
    Path("made.csv").write_text(
        "".join(f"{a},{b},{truth.similarity(a, b):.6f}\n" for a, b in pairs)
    )
    found = run_json("tune made.csv --min-count 20")
    assert found["settings"] == {"beta": 5, "neighbours": 20, "alpha": 1}
    assert len(found["scores"]) == 10 and found["mean"] > 0.999 and found["std"] < 0.001
    run(found["command"].removeprefix("spembed "))
    assert run_json("eval made.csv")["results"][0]["spearman"] > 0.999

    joint = run_json(
        f"tune made.csv --min-count 20 --recipe sp --joint spembed-work/models/{truth.name}"
    )
    assert joint["settings"]["gamma"] == 0


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_the_grid_of_tune_has_each_recipes_default(recipe):
    smoother = recipe.part("smoother")
    counts, alphas = tune._GRIDS[type(smoother), smoother.unit_mean]
    assert not smoother.neighbours or (smoother.neighbours in counts and smoother.alpha in alphas)
