"""Each whole recipe against a plain dense calculation, from the text to the cosines."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy import sparse

from spembed.embedding import pipeline, recipes
from spembed.embedding.relations.relation import Relation
from spembed.embedding.steps.shaping import FillEmptyRows
from spembed.numeric.hashing import random_signs, word_hashes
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
DIMENSIONS, AXES, MAIN_AXES, FIRST_RARE, FULLY_RARE = 4, 10, 3, 8, 16
RELATIONS = ("opposites", "synonyms")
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


def faded(rows):
    width = rows.shape[1]
    return unit(rows * [min(1, 1.5 * (width - axis) / width) ** 0.5 for axis in range(width)])


def reduced(matrix, power):
    u, s, _ = np.linalg.svd(matrix, full_matrices=False)
    return faded(u[:, :DIMENSIONS] * s[:DIMENSIONS] ** power)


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
    sure: float = 0.5

    def score(self, found, counts):
        return sparse.csr_array(table_of(self.name, counts.pattern_counts.words).astype(np.float32))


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

    def soft_block(self, counts, above=0):
        found = ratios(counts, 0.75)
        return reduced(unit(np.log1p(found * (found > above))), 0)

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
            0.35**0.5 * reduced(self.listed(), 0.25),
            self.soft_block(self.around(self.lines, [[-2], [-1], [1], [2]])),
            1.5**0.5 * self.soft_block(self.around(content, [[*range(-9, 0), *range(1, 10)]]), 1),
            1.6**0.5 * self.soft_block(self.links()),
        ]
        return unit(np.hstack(blocks))

    def contrasts(self):
        contrasted, listed = self.pairs("from {} to {}", "{} versus {}"), self.pairs("{} , {} ,")
        two_sided = (contrasted + 1) / (contrasted + 1 + listed)
        negated = [[f"un{x}" == y or f"un{y}" == x for x in self.words] for y in self.words]
        return np.sqrt(contrasted * two_sided) / 2 + 3 * np.array(negated)

    def sp(self, step):
        rows = self.listed() + 3 * ppmi(self.pairs("{} like {}") * (self.pairs("{} like {}") >= 3))
        rows = unit(rows + 0.3 * np.diag(np.linalg.norm(rows, axis=1)))
        near = nearest_cosines(rows, 2)
        m_sp = unit(rows + 0.5 * near / near.sum(axis=1, keepdims=True) @ rows)
        a = normalised(step.graph_scale * self.contrasts() * np.maximum(rows @ rows.T, 0))
        m_ap = step.strength * (a * (a >= 0.03)) @ m_sp
        return unit(m_sp - 10 * m_ap)

    def hybrid(self, recipe):
        def positive_cosines(rows):
            return np.maximum(unit(rows) @ unit(rows).T, 0)

        step, (u, s, _) = recipe.part("antonyms"), np.linalg.svd(self.neutral())
        r = faded(u[:, :AXES] * s[:AXES])
        kinds = np.sqrt(self.pairs("{} like {}")) / 2 * positive_cosines(r)
        v = unit(r + 3 / 20 * normalised(kinds) @ r)

        edges = 2 * table_of("opposites", self.words) ** 0.5 + step.counted * self.contrasts()
        edges *= positive_cosines(v)
        spread = v.T @ (edges.sum(axis=1)[:, None] * v)
        ridge = step.ridge * spread.diagonal().mean() * np.eye(AXES)
        w = np.linalg.solve(spread + ridge, v.T @ edges @ v)
        v = unit(v - step.opposites * normalised(edges) @ v)
        listed = np.log(np.maximum(self.pairs("{} or {}", "{} , {} ,"), 1))
        siblings = normalised(listed * np.maximum(positive_cosines(v) - step.margin, 0))
        v = unit(v - step.siblings * siblings @ v)
        v = unit(v - step.regression * v @ w)

        near = (nearest_cosines(faded(r), 2) > 0) * (table_of("synonyms", self.words) + 0.01)
        v = unit(v + 2 * near / np.maximum(near.sum(axis=1, keepdims=True), 1) @ v)

        main = faded(r[:, :MAIN_AXES])
        v = unit(np.hstack([v, recipe.part("components").weight ** 0.5 * main]))
        v = unit(v @ np.linalg.svd(v)[2][:AXES].T)
        ranks = np.clip(np.arange(len(v)), FIRST_RARE, FULLY_RARE)[:, None]
        own = 0.5 * np.log(ranks / FIRST_RARE) / np.log(FULLY_RARE / FIRST_RARE)
        signs = random_signs(word_hashes(self.words), 32)
        return np.hstack([v * np.sqrt(1 - own**2), own * unit(signs)])


def small(name, **options):
    recipe = recipes.recipe_for(BuildOptions(name, **OPTIONS | options)).sized(0)
    sizes = {"join.axes": AXES, "components.axes": MAIN_AXES, "components.dimensions": AXES}
    sizes |= {"smoother.alpha": 2.0}
    sizes |= {"hubness.first_rare": FIRST_RARE, "hubness.fully_rare": FULLY_RARE}
    sizes |= {f"{block.name}.dimensions": DIMENSIONS for block in recipe.blocks}
    recipe = replace(recipe, relations=tuple(Given(name=name) for name in RELATIONS))
    return recipe.changing(sizes) if name == "hybrid" else recipe


def built(recipe):
    """The twin for a recipe's words, and the recipe's own space."""
    with pipeline.building(RuntimeOptions(), TEXT, ReadOptions(language="en"), recipe) as builder:
        twin = Twin(builder.context.pattern_counts.words)
        return twin, builder.space(builder.recipe)[0]


def error(twin, space, expected):
    """The word without evidence gets a random direction, which the twin does not follow."""
    known = np.flatnonzero(np.array(twin.words) != "alone")
    return np.abs(space.cosines_among(known) - expected[known] @ expected[known].T).max()


def without(recipe, part):
    return replace(
        recipe,
        blocks=tuple(block for block in recipe.blocks if type(block) is not type(part)),
        steps=tuple(step for step in recipe.steps if type(step) is not type(part)),
    )


def error_of_hybrid(recipe):
    twin, space = built(recipe)
    return error(twin, space, twin.hybrid(small("hybrid")))


def test_hybrid_matches_its_twin():
    assert error_of_hybrid(small("hybrid", dim=None)) < 3e-3


@pytest.mark.slow
@pytest.mark.parametrize(
    "part",
    [p for p in recipes.HYBRID.blocks + recipes.HYBRID.steps if p.name not in ("", "projection")],
    ids=lambda part: part.name,
)
def test_hybrid_without_any_part_does_not(part):
    assert error_of_hybrid(without(small("hybrid", dim=None), part)) > 0.01


def error_of_sp(recipe):
    twin, space = built(recipe)
    return error(twin, space, projected(twin.sp(recipes.SP.part("antonyms"))))


def test_sp_matches_its_twin():
    assert error_of_sp(small("sp")) < 2e-3


@pytest.mark.parametrize(
    "step",
    [step for step in recipes.SP.steps if not isinstance(step, FillEmptyRows)],
    ids=lambda step: type(step).__name__,
)
def test_sp_without_any_step_does_not(step):
    assert error_of_sp(without(small("sp"), step)) > 0.01


@pytest.mark.parametrize("name", ["schwartz2015", "window"])
def test_the_other_recipes_end_by_smoothing_and_projecting(name):
    base = built(small(name).unsmoothed)[1].base.toarray()
    rows, weight = (base, 0.5) if name == "schwartz2015" else (unit(base), 0.25)
    assert error(*built(small(name)), projected(smoothed(rows, 2, weight))) < 2e-3


def test_a_misspelt_path_is_refused():
    for path in ("antonym.beta", "antonyms.bta"):
        with pytest.raises(KeyError, match=path):
            recipes.HYBRID.changing({path: 0})


def test_a_new_block_is_one_class_and_one_entry():
    from spembed.embedding.blocks.block import DenseBlock

    class Length(DenseBlock):
        name = "length"
        dimensions: int = 9

        def inputs(self, counts):
            return [counts.lexicon_stage]

        def fit(self, counts):
            return np.eye(self.dimensions, dtype=np.float32)[
                list(map(len, counts.pattern_counts.words))
            ]

    recipe = small("hybrid", beta=0).unsmoothed
    twin, space = built(replace(recipe, blocks=(*recipe.blocks, Length(weight=1e6))))
    cosines = space.cosines_among(np.array([twin.row[w] for w in ("bala", "kone", "unbala")]))
    assert cosines[0, 1] > 0.7 > 0.1 > cosines[0, 2]
