"""Fuzzy NMI and fuzzy B-cubed, as the official scorer of SemEval-2013 task 13 computes them."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spembed.arrays import Array
from spembed.errors import SpembedError, shown
from spembed.senses.semeval import Key, read_key

MAX_INSTANCES = 5000
MAX_LABELS = 5000
_BIN_EDGES = np.arange(1, 10) / 10


@dataclass(frozen=True)
class SenseScores:
    """Each from 0 to 1. `avg` is the geometric mean of `fnmi` and `fbc`."""

    fnmi: float
    fbc: float
    avg: float
    precision: float
    recall: float


def _weights(labels_of: dict[str, dict[str, float]], instances: Iterable[str]) -> Array:
    """Return a row for each label and a column for each instance; NaN where the label is not
    listed.
    """
    columns = [labels_of.get(instance, {}) for instance in instances]
    rows = {label: row for row, label in enumerate({k: None for c in columns for k in c})}
    if len(columns) > MAX_INSTANCES or len(rows) > MAX_LABELS:
        raise SpembedError(
            f"The word of {shown(next(iter(labels_of)))} has {len(columns):,} instances and "
            f"{len(rows):,} labels; the limit is {MAX_INSTANCES:,} of each. Score a sample."
        )
    weights = np.full((len(rows), len(columns)), np.nan)
    for column, labels in enumerate(columns):
        weights[[rows[label] for label in labels], column] = list(labels.values())
    return weights


def _h(share: float) -> float:
    return -share * math.log(share) if share else 0.0


def _entropy(bins: Array) -> float:
    return sum(_h(count / len(bins)) for count in np.bincount(bins).tolist())


def fuzzy_nmi(gold: Array, system: Array) -> float:
    size = gold.shape[1]
    gold, system = np.nan_to_num(gold), np.nan_to_num(system)
    gold_bins, system_bins = (np.searchsorted(_BIN_EDGES, side) for side in (gold, system))
    gold_h, system_h = ([_entropy(row) for row in bins] for bins in (gold_bins, system_bins))
    gold_left, system_left = [math.inf] * len(gold), [math.inf] * len(system)
    for g, s in np.ndindex(len(gold), len(system)):
        counts = np.bincount(2 * (gold[g] > 0) + (system[s] > 0), minlength=4).tolist()
        neither, system_only, gold_only, both = (_h(count / size) for count in counts)
        if both + neither >= gold_only + system_only:
            joint = _entropy(10 * gold_bins[g] + system_bins[s])
            gold_left[g] = min(gold_left[g], joint - system_h[s])
            system_left[s] = min(system_left[s], joint - gold_h[g])
    entropies = zip(gold_h + system_h, gold_left + system_left, strict=True)
    shared = sum(entropy - left for entropy, left in entropies if left < math.inf)
    most = max(sum(gold_h), sum(system_h))
    # Where neither key splits the word, the two agree. The official scorer gives NaN.
    return max(0.0, shared / (2 * most)) if most else 1.0


def _agreement(weights: Array) -> tuple[Array, Array]:
    """Return how much each two instances agree, and whether they share a label at all."""
    size = weights.shape[1]
    agreement, partners = np.zeros((size, size)), np.zeros((size, size), bool)
    for row in weights:
        listed = np.flatnonzero(~np.isnan(row))
        block = np.ix_(listed, listed)
        agreement[block] += 1 - np.abs(row[listed, None] - row[listed])
        partners[block] = True
    np.fill_diagonal(partners, False)
    return agreement, partners


def fuzzy_b_cubed(gold: Array, system: Array) -> list[float]:
    """Return the sums over instances of precision and recall, as the official scorer names them."""
    sides = _agreement(gold), _agreement(system)
    common = np.minimum(sides[0][0], sides[1][0])
    sums = []
    for agreement, partners in sides:
        ratios = np.divide(
            common, agreement, out=np.zeros_like(common), where=partners & (agreement > 0)
        )
        sums.append(float((ratios.sum(axis=1) / np.maximum(partners.sum(axis=1), 1)).sum()))
    return sums


def score_keys(gold: Key, system: Key) -> SenseScores:
    totals = np.zeros(3)
    for word, truth in gold.items():
        if word in system:
            instances = list({**truth, **system[word]})
            sides = _weights(truth, instances), _weights(system[word], instances)
            totals += [fuzzy_nmi(*sides), *(total / len(truth) for total in fuzzy_b_cubed(*sides))]
    fnmi, precision, recall = (totals / len(gold)).tolist()
    fbc = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    return SenseScores(fnmi, fbc, math.sqrt(fnmi * fbc), precision, recall)


def score_senses(
    gold: str | os.PathLike[str], key: str | os.PathLike[str], *, encoding: str | None = None
) -> SenseScores:
    """Return the scores of a SemEval key against the gold one.

    Parameters
    ----------
    gold, key
        The paths of the two key files.
    encoding
        Their encoding. By default it is detected.

    Returns
    -------
    SenseScores
        Fuzzy NMI, fuzzy B-cubed and their geometric mean.

    Examples
    --------
    >>> round(spembed.score_senses("gold.key", "gold.key").fbc)
    1
    """
    return score_keys(read_key(Path(gold), encoding), read_key(Path(key), encoding))
