"""Each recipe's scores on the speeches. A change that moves them must say so here."""

import pytest

import spembed

PINNED = {
    "schwartz2015": [0.052, 0.168],
    "window": [0.275, 0.335],
    "sp": [0.215, 0.344],
    "hybrid": [0.339, 0.443],
}


@pytest.mark.parametrize("recipe", PINNED)
def test_scores_are_the_pinned_ones(built, recipe):
    model = built.load(recipe)
    scores = [
        spembed.evaluate(model, name).spearman_covered for name in ("simlex999", "wordsim353")
    ]
    assert scores == pytest.approx(PINNED[recipe], abs=0.004)
