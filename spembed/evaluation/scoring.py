"""Score a model on a data set, and compare two models."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from spembed.arrays import Array, slices
from spembed.errors import SpembedError, shown
from spembed.evaluation import statistics
from spembed.evaluation.datasets import Analogies, Dataset, Ratings, load_dataset
from spembed.evaluation.statistics import Statistic, bootstrap, interval, measure, spearman
from spembed.evaluation.texts import Texts
from spembed.model.interpolation import Scorer, listed_model
from spembed.model.queries import Similarities, scorer_of


@dataclass(frozen=True)
class Evaluation:
    """Scores over all pairs, an unknown word scoring 0. None means undefined or not applicable.

    `interval` is the 95% bootstrap interval of the `measure`: spearman, auc or accuracy.
    """

    dataset: str
    measure: str
    pairs: int
    covered: int
    interval: tuple[float, float] | None
    spearman: float | None = None
    spearman_covered: float | None = None
    by_pos: dict[str, float | None] = field(default_factory=dict)
    auc: float | None = None
    auc_covered: float | None = None
    accuracy: float | None = None
    accuracy_covered: float | None = None
    # How many of the covered pairs have a word whose vector was inferred.
    inferred: int = 0


@dataclass(frozen=True)
class Comparison:
    """The first model's score less the second's, by a paired bootstrap."""

    dataset: str
    difference: float | None
    interval: tuple[float, float] | None
    p_value: float | None


@dataclass(frozen=True)
class _Answers:
    measure: str
    statistic: Statistic
    scores: Array
    gold: Array
    covered: Array
    inferred: int = 0


def _solve(model: Scorer, dataset: Analogies, covered: Array) -> Array:
    """Return 1 where the word nearest to b - a + c, those three left out, is d."""
    right, own = np.zeros(len(covered)), listed_model(model)
    asked = np.flatnonzero(covered)
    for part in slices(len(asked), 64):
        questions = [dataset.questions[index] for index in asked[part]]
        # As in gensim, a word's first key stands for it in all its letter cases.
        cases = [list(map(own.lookup.in_any_case, question)) for question in questions]
        keys = (
            [own.words[rows[0]] if rows else word for word, rows in zip(*asked_one, strict=True)]
            for asked_one in zip(questions, cases, strict=True)
        )
        scores = model.scores([[(a, -1), (b, 1), (c, 1)] for a, b, c, _ in keys])
        for index, row, (a, b, c, d) in zip(asked[part], scores, cases, strict=True):
            row[[*a, *b, *c]] = -np.inf
            right[index] = row.argmax() in d
    return right


def _text_answers(public: Similarities, dataset: Texts) -> _Answers:
    if not hasattr(public, "encode"):
        raise SpembedError(f"{dataset.name} has whole texts, which a joint model cannot score.")
    scores, covered = dataset.scores(public.encode)
    if dataset.ratings is None:
        return _Answers("accuracy", statistics.resampled_mean, scores, scores, covered)
    return _Answers("spearman", statistics.resampled_spearman, scores, dataset.ratings, covered)


def _answers(public: Similarities, dataset: Dataset, infer: bool | None) -> _Answers:
    if isinstance(dataset, Texts):
        return _text_answers(public, dataset)
    items: Sequence[tuple[str, ...]]
    items = dataset.questions if isinstance(dataset, Analogies) else dataset.pairs
    plain, model = scorer_of(public), scorer_of(public, chain.from_iterable(items), infer=infer)
    covered = np.array([all(map(model.has, item)) for item in items])
    if isinstance(dataset, Analogies):  # Only a known word can be the answer.
        own = listed_model(model)
        covered &= [
            all(map(own.has, item)) and own.lookup.find(item[3]) is not None for item in items
        ]
    inferred = sum(not all(map(plain.has, items[at])) for at in np.flatnonzero(covered))
    if not covered.any():
        raise SpembedError(
            f"No pair of {dataset.name} is covered: from line {dataset.first_line} "
            f"({shown(' '.join(items[0]))}) on, each has a word without a vector. Check that the "
            "language is the model's, or build with more text or a lower --min-count."
        )
    if isinstance(dataset, Analogies):
        right = _solve(model, dataset, covered)
        return _Answers("accuracy", statistics.resampled_mean, right, right, covered, inferred)
    scores = np.zeros(len(items))
    known = model.cosines([dataset.pairs[index] for index in np.flatnonzero(covered)])
    scores[covered] = np.round(known.astype(np.float64), 6)  # Rounding noise must not break ties.
    if dataset.is_contrast:
        return _Answers("auc", statistics.resampled_auc, scores, dataset.scores, covered, inferred)
    return _Answers(
        "spearman", statistics.resampled_spearman, scores, dataset.scores, covered, inferred
    )


def evaluate(
    model: Similarities,
    dataset: "str | os.PathLike[str] | Dataset",
    *,
    encoding: str | None = None,
    infer: bool | None = None,
) -> Evaluation:
    """Return how well a model agrees with people's ratings.

    Parameters
    ----------
    model
        A `Vectors` or a `JointModel`.
    dataset
        "simlex999", "wordsim353", "wordsim353-sim", "wordsim353-rel", or the path of a file of
        ratings, antonym pairs, analogies or whole texts.
    encoding
        The file's encoding. By default it is detected.
    infer
        Whether to guess a vector for a word that has none. By default, a prior's knowledge of
        the word serves.

    Returns
    -------
    Evaluation
        The score over all pairs and over the covered ones, with a 95% interval.

    Examples
    --------
    >>> spembed.evaluate(vectors, "simlex999").pairs
    999
    """
    data = load_dataset(dataset, encoding)
    answers = _answers(model, data, infer)
    statistic, covered = answers.statistic, answers.covered
    scores, gold = answers.scores, answers.gold
    by_pos = {}
    if isinstance(data, Ratings) and not data.is_contrast:
        for tag in sorted(set(filter(None, data.pos))):
            chosen = np.array([pos == tag for pos in data.pos])
            by_pos[tag] = spearman(scores[chosen], gold[chosen])
    figures = {
        answers.measure: measure(statistic, scores, gold),
        f"{answers.measure}_covered": measure(statistic, scores[covered], gold[covered]),
    }
    spread = interval(bootstrap(statistic, scores, gold))
    return Evaluation(
        data.name,
        answers.measure,
        len(scores),
        int(covered.sum()),
        spread,
        by_pos=by_pos,
        inferred=answers.inferred,
        **figures,
    )


def compare(
    first: Similarities,
    second: Similarities,
    dataset: "str | os.PathLike[str] | Dataset",
    *,
    encoding: str | None = None,
    infer: bool | None = None,
) -> Comparison:
    """Return the difference between two models' scores, with a paired bootstrap test.

    Parameters
    ----------
    first, second
        Each a `Vectors` or a `JointModel`.
    dataset, encoding, infer
        As for `evaluate`.

    Returns
    -------
    Comparison
        The first model's score less the second's, its 95% interval and a p-value.

    Examples
    --------
    >>> spembed.compare(vectors, vectors, "simlex999").difference
    0.0
    """
    data = load_dataset(dataset, encoding)
    both = [_answers(model, data, infer) for model in (first, second)]
    a, b = (measure(each.statistic, each.scores, each.gold) for each in both)
    differences = np.subtract(*(bootstrap(each.statistic, each.scores, each.gold) for each in both))
    difference = None if a is None or b is None else a - b
    return Comparison(
        data.name, difference, interval(differences), statistics.two_sided_p(differences)
    )
