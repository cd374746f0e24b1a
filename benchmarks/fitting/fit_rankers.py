"""Fit the rankers of opposites and synonyms on WordNet's even half, and write them as arrays.

They see pairs from several recipes and sizes of English text, so that a probability means the
same in each. Both words of every fitted pair are even. With --judge, the rankers that read a
judge's verdicts are fitted instead.
"""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from catboost import CatBoostClassifier
from common import parser, subsets, workspace_of
from wordnet import is_even, read_wordnet

import spembed.embedding.judge
import spembed.embedding.relations
from spembed.embedding.pipeline import building
from spembed.embedding.pretrained import ENGLISH
from spembed.embedding.recipes import recipe_for
from spembed.options import BuildOptions, ReadOptions, RuntimeOptions

TREES, JUDGED_TREES, LEVELS = 250, 150, 5
# A random sample stands for the pairs with no label and no contrast, which are nearly all.
UNRELATED_SHARE = 0.25


def labelled(words, candidates, wordnet, relation):
    """The features, labels and weights of the pairs of even words that WordNet has."""
    usable = np.array([is_even(word) and word in wordnet.synonyms for word in words])
    kept = np.flatnonzero(usable[candidates.pairs].all(axis=0))
    pairs = [(words[x], words[y]) for x, y in candidates.pairs[:, kept].T]

    def listed(table):
        return np.array([y in table.get(x, ()) or x in table.get(y, ()) for x, y in pairs])

    labels = listed(wordnet.synonyms if relation == "synonyms" else wordnet.antonyms)
    drawn = np.random.default_rng(0).random(len(kept)) < UNRELATED_SHARE
    weights = np.where(
        labels | (candidates.features["strength"][kept] > 0), 1, drawn / UNRELATED_SHARE
    )
    if relation == "opposites":  # An indirect antonym, as in quick and slow, counts for half.
        indirect = listed(wordnet.indirect) & ~labels
        labels, weights = labels | indirect, np.where(indirect, 0.5, weights)
    features = np.column_stack([values[kept] for values in candidates.features.values()])
    return features[weights > 0], labels[weights > 0], weights[weights > 0]


def fitted(names, samples, trees=TREES):
    features, labels, weights = map(np.concatenate, zip(*samples, strict=True))
    model = CatBoostClassifier(
        iterations=trees, depth=LEVELS, learning_rate=0.08, l2_leaf_reg=30, rsm=0.3,
        border_count=48, verbose=False, allow_writing_files=False,
    )  # fmt: skip
    model.fit(features, labels.astype(int), sample_weight=weights)
    with tempfile.TemporaryDirectory() as folder:
        model.save_model(f"{folder}/trees.json", format="json")
        saved = json.loads(Path(folder, "trees.json").read_text())
    asked, cuts = np.zeros((trees, LEVELS), np.int32), np.full((trees, LEVELS), np.inf, np.float32)
    leaves = np.zeros((trees, 2**LEVELS), np.float32)
    for number, tree in enumerate(saved["oblivious_trees"]):
        for level, split in enumerate(tree["splits"], 1):
            asked[number, -level], cuts[number, -level] = (
                split["float_feature_index"],
                split["border"],
            )
        leaves[number, : len(tree["leaf_values"])] = tree["leaf_values"]
    leaves[0] += saved["scale_and_bias"][1][0]
    return {"features": np.array(names), "asked": asked, "cuts": cuts, "leaves": leaves}


def described(workspace, options):
    """A model's words, and the pairs that its rankers read."""
    recipe = recipe_for(options)
    judge, recipe = recipe.judge, replace(recipe, relations=(), judge=None)
    with building(RuntimeOptions(workspace.path), None, ReadOptions(), recipe) as builder:
        found, counts = builder.context.candidates, builder.counts
        if judge:
            own = judge.scorer(counts).word_rows(counts.spellings)
            found = judge.described(found, counts, *own)[2]
        return builder.context.pattern_counts.words, found


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--judge", action="store_true")
    arguments.add_argument("--reviews", type=Path, help="one more text, for --judge")
    given, wordnet, ((prior,), judge, _) = arguments.parse_args(), read_wordnet(), ENGLISH
    texts = subsets(given.corpus, given.cache)
    choices = [BuildOptions(recipe) for recipe in ("hybrid", "sp", "schwartz2015")]
    choices.append(BuildOptions(prior=prior))
    package, trees = spembed.embedding.relations, TREES
    if given.judge:
        texts = [texts[0], *texts[2:], *[[given.reviews]] * bool(given.reviews)]
        choices = [BuildOptions(prior=prior, judge=judge)]
        package, trees = spembed.embedding.judge, JUDGED_TREES
    samples = {"opposites": [], "synonyms": []}
    for files in texts:
        workspace = workspace_of(files, given.cache)
        for words, candidates in (described(workspace, options) for options in choices):
            for relation, found in samples.items():
                found.append(labelled(words, candidates, wordnet, relation))
    for relation, found in samples.items():
        target = Path(package.__file__).with_name(f"{relation}.npz")
        np.savez_compressed(target, **fitted(list(candidates.features), found, trees))


if __name__ == "__main__":
    main()
