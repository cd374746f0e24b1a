"""Each whole recipe against a plain dense calculation, from the text to the cosines."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy import sparse

from spembed.embedding import pipeline, recipes
from spembed.embedding.relations.relation import Relation
from spembed.embedding.steps.finishing import FillEmptyRows
from spembed.options import BuildOptions, ReadOptions, RuntimeOptions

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
DIMENSIONS, FIRST_RARE, FULLY_RARE, OUTLINE_AXES = 6, 8, 16, 4
RELATIONS = ("opposites", "synonyms", "companions")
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


def nearest_cosines(rows, top):
    cosines = unit(rows) @ unit(rows).T
    np.fill_diagonal(cosines, 0)
    return np.maximum(cosines, 0) * (cosines >= np.sort(cosines)[:, -top, None])


def smoothed(rows, top, weight):
    return unit(rows + weight * (nearest_cosines(rows, top) > 0) @ rows)


def table_of(relation, words):
    """Stands for a ranker's answers, which have tests of their own."""
    random, known = np.random.default_rng(len(relation)), np.isin(words, WORDS)
    upper = np.triu(random.random((len(words),) * 2) * np.outer(known, known), 1)
    return (upper + upper.T) * (upper + upper.T > 0.85)


class Given(Relation):
    name: str

    def find(self, context, counts):
        return sparse.csr_array(table_of(self.name, context.evidence.words).astype(np.float32))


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

    def links(self):
        """The commonest word is the only function word."""
        size = len(self.words)
        counts = np.zeros((size, 2, 2, size))
        for line in self.lines:
            for left, right in pairwise(at for at, row in enumerate(line) if row != 0):
                x, y, label = line[left], line[right], int(right > left + 1)
                if min(x, y) >= 0 and right - left <= 5:
                    counts[x, label, 1, y] += 1
                    counts[y, label, 0, x] += 1
        return counts.reshape(size, -1)

    def listed(self):
        joined = self.pairs("{} and {}", "{} or {}", "from {} to {}", "{} , {} ,")
        return ppmi(joined) * joined / (joined + 1)

    def neutral(self):
        content = [[row for row in line if row >= len(self.words) // 20] for line in self.lines]
        blocks = [
            0.35**0.5 * reduced(self.listed(), 1),
            self.soft_block(self.around(self.lines, [[-2], [-1], [1], [2]])),
            self.soft_block(self.around(content, [[-3, -2, -1], [1, 2, 3]])),
            1.4**0.5 * self.soft_block(self.links()),
        ]
        return unit(np.hstack(blocks))

    def contrasts(self, power):
        contrasted, listed = self.pairs("from {} to {}", "{} versus {}"), self.pairs("{} , {} ,")
        two_sided = (contrasted + 1) / (contrasted + 1 + listed)
        negated = [[f"un{x}" == y or f"un{y}" == x for x in self.words] for y in self.words]
        return np.sqrt(contrasted) * two_sided**power / 2 + 3 * np.array(negated)

    def sp(self):
        rows = self.listed() + 3 * ppmi(self.pairs("{} like {}") * (self.pairs("{} like {}") >= 3))
        rows = unit(rows + 0.3 * np.diag(np.linalg.norm(rows, axis=1)))
        near = nearest_cosines(rows, 2)
        m_sp = unit(rows + 0.5 * near / near.sum(axis=1, keepdims=True) @ rows)
        opposed = normalised(3 * self.contrasts(0.5) * np.maximum(rows @ rows.T, 0))
        m_ap = 0.07 * (opposed * (opposed >= 0.03)) @ m_sp
        return unit(m_sp - 10 * m_ap)

    def hybrid(self):
        v = self.neutral()
        opposites, synonyms, companions = (table_of(name, self.words) for name in RELATIONS)
        f = (0.5 * self.contrasts(1) + 2 * opposites**0.5) * np.maximum(v @ v.T, 0)
        kinds = np.sqrt(self.pairs("{} like {}")) / 2 * np.maximum(v @ v.T, 0)
        v1 = unit(v - 0.42 * normalised(f) @ v + 3 / 20 * normalised(kinds) @ v)
        together = np.log(np.maximum(self.pairs("{} or {}", "from {} to {}", "{} , {} ,"), 1))
        v2 = unit(v1 - 0.35 * normalised(together * np.maximum(v1 @ v1.T - 0.38, 0)) @ v1)
        spread = v.T @ (f.sum(axis=1)[:, None] * v)
        ridge = spread.diagonal().mean() * np.eye(len(spread))
        v3 = unit(v2 - 0.36 * v2 @ np.linalg.solve(spread + ridge, v.T @ f @ v))
        v4 = unit(v3 + 0.08 * normalised(3 * synonyms**2) @ v3)
        v5 = unit(v4 - 0.06 * normalised(companions) @ v4)
        outline = unit(v @ np.linalg.svd(v)[2][:OUTLINE_AXES].T)
        v6 = unit(np.hstack([v5, 0.15**0.5 * outline]))
        v6[self.row["alone"]] = unit(np.random.default_rng(0).normal(size=(1, v6.shape[1])))
        ranks = np.clip(np.arange(len(v6)), FIRST_RARE, FULLY_RARE)[:, None]
        own = 0.5 * np.log(ranks / FIRST_RARE) / np.log(FULLY_RARE / FIRST_RARE)
        bits = np.random.PCG64(0).random_raw(len(v6)).tolist()
        signs = np.array([[(bit >> at & 1) - 0.5 for at in range(44)] for bit in bits])
        return np.hstack([v6 * np.sqrt(1 - own**2), own * unit(signs)])


def small(name, **options):
    recipe = recipes.recipe_for(BuildOptions(name, **OPTIONS | options))
    sizes = {"first_rare": FIRST_RARE, "fully_rare": FULLY_RARE, "axes": OUTLINE_AXES}
    given = tuple(Given(name=name) for name in RELATIONS)
    return replace(recipe, relations=given).changing(dimensions=DIMENSIONS, **sizes)


def cosines_of(recipe):
    model = pipeline.build_model(RuntimeOptions(), TEXT, ReadOptions(language="en"), recipe, "m")
    return model.words, model.space.cosines_among(np.arange(len(model.words)))


def error_of_hybrid(recipe):
    """The word without evidence gets a random direction, which the blocks' signs turn."""
    words, cosines = cosines_of(recipe.changing(dim=None, neighbours=0))
    expected, known = Twin(words).hybrid(), np.array(words) != "alone"
    errors = np.abs(cosines - expected @ expected.T)
    return max(errors[known][:, known].max(), errors.diagonal().max())


def test_hybrid_matches_its_twin():
    assert error_of_hybrid(small("hybrid")) < 2e-3


@pytest.mark.parametrize(
    "part",
    [*recipes.HYBRID.blocks, *recipes.HYBRID.unfinished.steps],
    ids=lambda p: type(p).__name__,
)
def test_hybrid_without_any_part_does_not(part):
    assert error_of_hybrid(small("hybrid").without(type(part))) > 0.01


def error_of_sp(recipe):
    words, cosines = cosines_of(recipe)
    expected = projected(Twin(words).sp())
    return np.abs(cosines - expected @ expected.T).max()


def test_sp_matches_its_twin():
    assert error_of_sp(small("sp")) < 2e-3


@pytest.mark.parametrize(
    "step",
    [step for step in recipes.SP.steps if not isinstance(step, FillEmptyRows)],
    ids=lambda step: type(step).__name__,
)
def test_sp_without_any_step_does_not(step):
    assert error_of_sp(small("sp").without(type(step))) > 0.01


@pytest.mark.parametrize("name", ["hybrid", "schwartz2015", "window"])
def test_the_other_recipes_end_by_smoothing_and_projecting(name):
    recipe = small(name)
    model = pipeline.build_model(
        RuntimeOptions(), TEXT, ReadOptions(language="en"), recipe.unfinished, "m"
    )
    weight = 0.5 if name == "schwartz2015" else 0.25
    rows = model.space.base @ np.eye(model.space.shape[1])
    expected = projected(smoothed(rows if name == "schwartz2015" else unit(rows), 2, weight))
    known = [model.words.index(word) for word in WORDS]
    found = cosines_of(recipe)[1]
    assert np.abs(found - expected @ expected.T)[known][:, known].max() < 2e-3


def test_a_new_block_is_one_class_and_one_entry():
    from spembed.embedding.blocks.block import DenseBlock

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
