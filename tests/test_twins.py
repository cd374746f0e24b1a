"""Each whole recipe against a plain dense calculation, from the text to the cosines."""

from dataclasses import replace

import numpy as np
import pytest

from spembed import pipeline, recipes
from spembed.options import BuildOptions, ReadOptions, Site

STEMS = ["bala", "kone", "mito", "suri", "dove", "pake", "lume", "rafo", "gisu", "teno", "vika"]
WORDS = [*STEMS, *(f"un{stem}" for stem in STEMS[:3])]
TEMPLATES = {
    "{} and {}": 1.2,
    "{} or {}": 0.5,
    "from {} to {}": 0.35,
    "{} versus {}": 0.3,
    "{} , {} ,": 0.5,
    "{} like {}": 0.2,
}
PATTERNS = ["X and Y", "X or Y", "from X to Y | antonym", "X versus Y | contrast"]
PATTERNS += ["X , Y , | list", "X like Y | kind"]
DIMENSIONS, FIRST_RARE, FULLY_RARE = 6, 8, 16
OPTIONS = {"patterns": PATTERNS, "min_count": 1, "lemmas": False, "weights": {"kind": 3}}
OPTIONS |= {"neighbours": 2, "alpha": 0.5, "dim": 9}


def make_text():
    random = np.random.default_rng(1)
    lines = [
        template.format(x, y)
        for template, mean in TEMPLATES.items()
        for x in WORDS
        for y in WORDS
        for _ in range(random.poisson(mean * random.exponential()) * (x != y))
    ]
    return [*lines, *(" ".join(random.choice(WORDS, 9)) for _ in range(60)), "alone"]


TEXT = make_text()


def unit(rows):
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)


def ratios(counts, power=1.0):
    contexts = counts.sum(axis=0) ** power
    expected = np.outer(counts.sum(axis=1), contexts / contexts.sum())
    return counts / np.maximum(expected, 1e-30)


def ppmi(counts):
    return np.log(np.maximum(ratios(counts), 1))


def normalised(graph):
    scales = np.maximum(graph.sum(axis=1), 1) ** -0.5
    return scales[:, None] * graph * scales


def reduced(matrix, power):
    u, s, _ = np.linalg.svd(matrix, full_matrices=False)
    return unit(u[:, :DIMENSIONS] * s[:DIMENSIONS] ** power)


def smoothed(rows, top, weight):
    cosines = unit(rows) @ unit(rows).T
    np.fill_diagonal(cosines, 0)
    nearest = (cosines >= np.sort(cosines)[:, -top, None]) & (cosines > 0)
    return unit(rows + weight * nearest @ rows)


def projected(rows):
    return unit(rows @ np.linalg.svd(rows)[2][: OPTIONS["dim"]].T)


class Twin:
    def __init__(self, words):
        self.words, self.row = words, {word: row for row, word in enumerate(words)}
        self.lines = [[self.row.get(token, -1) for token in line.split()] for line in TEXT]

    def pairs(self, *templates):
        counts = np.zeros((len(self.words),) * 2)
        for x in WORDS:
            for y in WORDS:
                counts[self.row[x], self.row[y]] = sum(
                    TEXT.count(t.format(x, y)) for t in templates
                )
        return counts + counts.T

    def around(self, lines, sides):
        """A set of columns for each side, which is a list of offsets."""
        counts = np.zeros((len(self.words), len(sides), len(self.words)))
        for line in lines:
            for at, word in enumerate(line):
                for side, offsets in enumerate(sides):
                    for place in (at + offset for offset in offsets):
                        if 0 <= place < len(line) and min(word, line[place]) >= 0:
                            counts[word, side, line[place]] += 1
        return counts.reshape(len(self.words), -1)

    def soft_block(self, counts):
        return reduced(unit(np.log1p(ratios(counts, 0.75))), 0)

    def neutral(self):
        joined = self.pairs("{} and {}", "{} or {}", "from {} to {}", "{} , {} ,")
        content = [[row for row in line if row >= len(self.words) // 20] for line in self.lines]
        blocks = [
            0.4**0.5 * reduced(ppmi(joined) * joined / (joined + 1), 1),
            self.soft_block(self.around(self.lines, [[-2], [-1], [1], [2]])),
            self.soft_block(self.around(content, [[-3, -2, -1], [1, 2, 3]])),
        ]
        return unit(np.hstack(blocks))

    def contrasts(self, cosines):
        contrasted, listed = self.pairs("from {} to {}", "{} versus {}"), self.pairs("{} , {} ,")
        two_sided = (contrasted + 1) / (contrasted + 1 + listed)
        negated = [[f"un{x}" == y or f"un{y}" == x for x in self.words] for y in self.words]
        return (np.sqrt(contrasted * two_sided) / 2 + 3 * np.array(negated)) * np.maximum(
            cosines, 0
        )

    def hybrid(self):
        v = self.neutral()
        f = self.contrasts(v @ v.T)
        kinds = np.sqrt(self.pairs("{} like {}")) / 2 * np.maximum(v @ v.T, 0)
        v1 = unit(v - 0.4 * normalised(f) @ v + 3 / 20 * normalised(kinds) @ v)
        together = np.log(np.maximum(self.pairs("{} or {}", "from {} to {}", "{} , {} ,"), 1))
        v2 = unit(v1 - 0.35 * normalised(together * np.maximum(v1 @ v1.T - 0.4, 0)) @ v1)
        spread = v.T @ (f.sum(axis=1)[:, None] * v)
        ridge = 0.05 * spread.diagonal().mean() * np.eye(len(spread))
        v3 = unit(v2 - 0.26 * v2 @ np.linalg.solve(spread + ridge, v.T @ f @ v))
        v3[self.row["alone"]] = unit(np.random.default_rng(0).normal(size=(1, v3.shape[1])))
        ranks = np.clip(np.arange(len(v3)), FIRST_RARE, FULLY_RARE)[:, None]
        own = 0.5 * np.log(ranks / FIRST_RARE) / np.log(FULLY_RARE / FIRST_RARE)
        bits = np.random.PCG64(0).random_raw(len(v3)).tolist()
        signs = np.array([[(bit >> at & 1) - 0.5 for at in range(44)] for bit in bits])
        return np.hstack([v3 * np.sqrt(1 - own**2), own * unit(signs)])


def small(name, **options):
    recipe = recipes.recipe_for(BuildOptions(name, **OPTIONS | options))
    return recipe.changing(dimensions=DIMENSIONS, first_rare=FIRST_RARE, fully_rare=FULLY_RARE)


def cosines_of(recipe):
    model = pipeline.build_model(Site(), TEXT, ReadOptions(language="en"), recipe, "m")
    return model.words, model.space.cosines_among(np.arange(len(model.words)))


def error_of_hybrid(recipe):
    """The word without evidence gets a random direction, which the blocks' signs turn."""
    words, cosines = cosines_of(recipe.changing(dim=None, neighbours=0))
    expected, known = Twin(words).hybrid(), np.array(words) != "alone"
    errors = np.abs(cosines - expected @ expected.T)
    return max(errors[known][:, known].max(), errors.diagonal().max())


def test_hybrid_matches_its_twin():
    assert error_of_hybrid(small("hybrid")) < 1e-3


@pytest.mark.parametrize(
    "part",
    [*recipes.HYBRID.blocks, *recipes.HYBRID.unfinished.steps],
    ids=lambda p: type(p).__name__,
)
def test_hybrid_without_any_part_does_not(part):
    assert error_of_hybrid(small("hybrid").without(type(part))) > 0.01


@pytest.mark.parametrize("name", recipes.RECIPES)
def test_every_recipe_ends_by_smoothing_and_projecting(name):
    recipe = small(name)
    model = pipeline.build_model(Site(), TEXT, ReadOptions(language="en"), recipe.unfinished, "m")
    weight = 0.5 if name == "schwartz2015" else 0.25
    rows = model.space.base @ np.eye(model.space.shape[1])
    expected = projected(smoothed(rows if name == "schwartz2015" else unit(rows), 2, weight))
    known = [model.words.index(word) for word in WORDS]
    found = cosines_of(recipe)[1]
    assert np.abs(found - expected @ expected.T)[known][:, known].max() < 1e-3


def test_a_new_block_is_one_class_and_one_entry():
    from spembed.blocks.block import DenseBlock

    class Length(DenseBlock):
        name = "length"
        dimensions: int = 9

        def inputs(self, counts):
            return [counts.lexicon_stage]

        def fit(self, counts):
            return np.eye(self.dimensions, dtype=np.float32)[list(map(len, counts.evidence.words))]

    recipe = small("hybrid", beta=0).unfinished
    words, cosines = cosines_of(replace(recipe, blocks=(*recipe.blocks, Length(weight=1000))))
    first = words.index("bala")
    assert cosines[first, words.index("kone")] > 0.7 > 0.1 > cosines[first, words.index("unbala")]
