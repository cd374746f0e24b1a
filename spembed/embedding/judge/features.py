"""The numbers that the judge's rankers read: its verdicts, and what the text said before them."""

import numpy as np

from spembed.arrays import Array, inverse
from spembed.embedding.relations.candidates import Candidates
from spembed.numeric.nearest import pair_cosines
from spembed.numeric.ranker import MISSING
from spembed.runner import Runner

_FLOOR, _LEAST_ODDS = 1e-4, -10


def log_odds(probabilities: Array, others: Array) -> Array:
    return np.log((probabilities + _FLOOR) / (others + _FLOOR))


def judged_pairs(found: Candidates, chosen: Array, answers: Array, runner: Runner) -> Candidates:
    """Return the chosen candidates with features from `answers`: (2 orders, pairs, 3 labels)."""
    features = {name: values[chosen] for name, values in found.features.items()}
    judged = Candidates(found.pairs[:, chosen], found.words, found.nearest, features)
    for relation in ("synonyms", "opposites"):
        judged.add(f"unjudged_{relation}", found.probabilities(relation, runner)[chosen])
    entails, neutral, contradicts = np.moveaxis(answers, 2, 0)
    odds = {
        "entails": log_odds(entails, neutral + contradicts),
        "contradicts": log_odds(contradicts, neutral + entails),
    }
    judged.add("neutral", log_odds(neutral, entails + contradicts))
    for name, both in odds.items():
        mean, ones = both.mean(axis=0), np.ones(len(chosen))
        judged.add(name, both)
        judged.add(f"{name}_mean", mean)
        judged.add(f"{name}_gap", np.abs(both[0] - both[1]))
        judged.add(f"{name}_below_best", judged.highest(mean - _LEAST_ODDS) + _LEAST_ODDS - mean)
        judged.add(f"{name}_share", judged.totals(1.0 * (mean > 0)) / (judged.totals(ones) + 1))
    # Opposites contradict each other's synonyms too, and the members of a set one another.
    alike, opposed = (
        judged.table((both.mean(axis=0) > 3).astype(np.float32)) for both in odds.values()
    )
    across = opposed @ alike
    judged.add(
        "contradicts_synonyms", np.array([judged.at(across), judged.at(across, reverse=True)])
    )
    judged.add("shared_synonyms", judged.at(alike @ alike))
    judged.add("shared_contradictions", judged.at(opposed @ opposed))
    return judged


def add_word_cosines(judged: Candidates, rows: Array, pieces: Array, runner: Runner) -> None:
    """Compare the judge's own unit rows, for the words that it knows in one piece."""
    are_whole = (pieces[judged.pairs] == 1).all(axis=0)
    cosines = pair_cosines(rows, judged.pairs[0], judged.pairs[1], runner) * are_whole
    of_best = cosines * inverse(judged.highest(cosines))
    judged.add("judge_cosine", np.where(are_whole, cosines, MISSING))
    judged.add("judge_of_best", np.where(are_whole, of_best, MISSING))
    judged.add("pieces", pieces[judged.pairs])
