"""A baseline after Sense-Topic (Wang and others 2015), without its added text or embeddings.

A use's far words come from a topic, and its near words from a topic and a sense together.
"""

import re

import numba
import numpy as np

SENSES, TOPICS, NEAR, SWEEPS, ALPHA, BETA = 3, 6, 10, 500, 0.01, 0.01


@numba.njit(cache=True)
def _sample(uses, words, is_near, kinds, seed):
    """Collapsed Gibbs sampling. Returns each use's mean number of near words in each sense."""
    np.random.seed(seed)
    size = uses.max() + 1
    pairs, of_topic = np.zeros((size, TOPICS, SENSES + 1)), np.zeros((kinds, TOPICS))
    of_sense, totals = np.zeros((kinds, SENSES + 1)), np.zeros((size, SENSES))
    topic_sums, sense_sums = np.zeros(TOPICS), np.zeros(SENSES + 1)
    topics, senses = np.zeros(len(words), np.int64), np.zeros(len(words), np.int64)
    for sweep in range(SWEEPS):
        for at, word in enumerate(words):
            for step in (-1, 1):
                if step == 1:
                    best = -np.inf
                    for t in range(TOPICS):
                        in_topic = pairs[uses[at], t].sum()
                        topical = (in_topic + ALPHA) * (of_topic[word, t] + BETA)
                        topical /= topic_sums[t] + kinds * BETA
                        for s in range(SENSES) if is_near[at] else range(SENSES, SENSES + 1):
                            probability = topical
                            if is_near[at]:
                                near = in_topic - pairs[uses[at], t, SENSES]
                                probability *= (pairs[uses[at], t, s] + ALPHA) / (
                                    near + SENSES * ALPHA
                                )
                                probability *= (of_sense[word, s] + BETA) / (
                                    sense_sums[s] + kinds * BETA
                                )
                            probability /= np.random.exponential()
                            if probability > best:
                                best, topics[at], senses[at] = probability, t, s
                if sweep or step == 1:
                    t, s = topics[at], senses[at]
                    pairs[uses[at], t, s] += step
                    of_topic[word, t] += step
                    of_sense[word, s] += step
                    topic_sums[t] += step
                    sense_sums[s] += step
        if 2 * sweep >= SWEEPS:
            totals += pairs.sum(axis=1)[:, :SENSES]
    return totals


def sense_weights(uses, skipped: set[str], seed: int) -> np.ndarray:
    tokens, numbers = [], {}
    for number, use in enumerate(uses):
        before, after = (re.findall(r"\w+", side.lower()) for side in (use.before, use.after))
        for side in (before[::-1], after):
            tokens += [
                (number, numbers.setdefault(word, len(numbers)), at < NEAR)
                for at, word in enumerate(side)
                if word not in skipped
            ]
    found = _sample(*np.array(tokens).T.copy(), len(numbers), seed)
    totals = np.pad(found, ((0, len(uses) - len(found)), (0, 0))) + 1e-9
    totals *= totals > 0.2 * totals.max(axis=1, keepdims=True)
    return totals / totals.sum(axis=1, keepdims=True)
