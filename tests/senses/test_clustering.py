"""Clustering, on constructed substitutes."""

import numpy as np
import pytest

from spembed.senses.clustering import cluster, telling_substitutes
from spembed.senses.methods import RECIPES, make_recipe
from spembed.senses.options import SenseOptions


def recipe_named(name, clusters):
    return make_recipe(SenseOptions(name, clusters))


def constructed(recipe, senses, seed=0):
    """Each use draws on its sense's words, and on a few that all senses share."""
    random = np.random.default_rng(seed)

    def answer(sense):
        words = [f"{sense}{n}" for n in random.choice(12, 8, replace=False)] + ["thing"]
        return dict(zip(words, random.dirichlet([5] * 9).tolist(), strict=True))

    return [[answer(sense) for sense in senses] for _ in recipe.views]


@pytest.mark.parametrize("name", RECIPES)
@pytest.mark.parametrize("sizes", [(30, 15), (30, 20, 10, 6)])
def test_auto_finds_as_many_senses_as_there_are(name, sizes):
    recipe, truth = recipe_named(name, "auto"), np.repeat(np.arange(len(sizes)), sizes)
    views = constructed(recipe, ["abcd"[sense] for sense in truth])
    found, weights, _ = cluster(views, recipe, seed=0)
    assert weights.shape == (len(truth), len(sizes)) and (weights.argmax(axis=1) == truth).all()
    assert weights.sum(axis=1) == pytest.approx(1)
    labels = telling_substitutes(views, found.words, weights, 5)
    assert [{word[0] for word in words} for words in labels] == [{s} for s in "abcd"[: len(sizes)]]
    assert found.assign(constructed(recipe, "ba", seed=1), recipe, 0).argmax(axis=1).tolist() == [
        1,
        0,
    ]


def test_a_use_between_two_senses_belongs_to_both():
    recipe = recipe_named("default", 2)
    between = {f"{sense}{n}": 1 / 24 for sense in "ab" for n in range(12)}
    views = [[*answers, between] for answers in constructed(recipe, "a" * 20 + "b" * 20)]
    assert cluster(views, recipe, 0)[1][-1].min() > 0.2


def test_the_2018_recipe_gives_seven_clusters_that_follow_the_seed():
    recipe = RECIPES["amrami2018"]
    views = constructed(recipe, "a" * 20)
    first, same, other = (cluster(views, recipe, seed)[1] for seed in (0, 0, 1))
    assert first.shape == (20, 7) and (first == same).all() and (first != other).any()


@pytest.mark.parametrize("name", RECIPES)
@pytest.mark.parametrize("copies", [1, 2, 30])
def test_identical_uses_are_one_sense(name, copies):
    views = [answers * copies for answers in constructed(RECIPES[name], "a")]
    assert cluster(views, RECIPES[name], 0)[1].tolist() == [[1]] * copies
