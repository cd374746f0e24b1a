"""Fit the ranker of terms on the nouns of several words in WordNet's even half."""

from pathlib import Path

import numpy as np
from common import parser, workspace_of
from fitting.fit_rankers import fitted
from wordnet import compound_nouns, is_even

import spembed.counting.terms
from spembed.counting.terms.finding import LEAST_USES, TermCandidates
from spembed.counting.word_stages import WordChoice, WordStages
from spembed.embedding.corpus import open_corpus
from spembed.options import ReadOptions, RuntimeOptions

# A random sample stands for the n-grams that WordNet lacks.
UNLISTED_SHARE = 0.3


def labelled(file: Path, cache: Path, nouns: list[str]):
    """An n-gram is fitted on only if it is even, with spaces and with underscores alike."""
    runtime = RuntimeOptions(workspace_of([file], cache).path)
    with open_corpus(runtime, None, ReadOptions()) as reading:
        counts = WordStages(reading, WordChoice())
        lemmas, least = counts.lemma_map.lemmas, max(LEAST_USES, counts.min_count)
        found = TermCandidates(counts.text, lemmas, "and", least, counts.runner)
        reading.commit()
    listed = {" ".join(lemmas.get(word, word) for word in noun.split()): noun for noun in nouns}
    spelt = [
        " ".join(found.names[w] for w in row if w >= 0) for row in found.features.words.tolist()
    ]
    labels = np.array([term in listed for term in spelt])
    spelt = [listed.get(term, term) for term in spelt]
    is_fitted = np.array([is_even(term) and is_even(term.replace(" ", "_")) for term in spelt])
    drawn = np.random.default_rng(0).random(len(labels)) < UNLISTED_SHARE
    kept = is_fitted & (labels | drawn)
    features = np.column_stack([values[kept] for values in found.features.values.values()])
    return list(found.features.values), (
        features,
        labels[kept],
        np.where(labels, 1, 1 / UNLISTED_SHARE)[kept],
    )


def main() -> None:
    given, nouns = parser(__doc__).parse_args(), compound_nouns()
    names, samples = zip(
        *(labelled(file, given.cache, nouns) for file in given.corpus), strict=True
    )
    target = Path(spembed.counting.terms.__file__).with_name("terms.npz")
    np.savez_compressed(target, **fitted(names[0], samples, trees=300))


if __name__ == "__main__":
    main()
