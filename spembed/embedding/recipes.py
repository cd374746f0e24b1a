"""The recipes. Each is a value, so an ablation is `replace(recipe, ...)`."""

import os
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from spembed.counting.stages import PatternChoice, WordChoice
from spembed.embedding.blocks.block import Block
from spembed.embedding.blocks.links import LinksBlock
from spembed.embedding.blocks.pattern import ListedRows, PatternBlock, PatternRows
from spembed.embedding.blocks.prior import PriorBlock
from spembed.embedding.blocks.window import BagRows, TopicBlock, WindowBlock
from spembed.embedding.relations.features import CandidateSearch
from spembed.embedding.relations.opposites import Opposites
from spembed.embedding.relations.relation import Relation
from spembed.embedding.relations.synonyms import Companions, Synonyms
from spembed.embedding.steps.finishing import FillEmptyRows, Project, Smooth, SmoothByCosine
from spembed.embedding.steps.outline import KeepOutline
from spembed.embedding.steps.pushes import (
    CarryContrast,
    PullSynonyms,
    PushCompanions,
    PushContrasts,
    PushListed,
)
from spembed.embedding.steps.rarity import RareWordsApart
from spembed.embedding.steps.step import Step
from spembed.embedding.steps.subtracting import (
    AddRelations,
    OwnCoordinate,
    SubtractAntonyms,
    SubtractOpposedRows,
    UnitRows,
)
from spembed.errors import SpembedError, unknown_choice
from spembed.model.priors.kinds import locate
from spembed.options import BuildOptions, flag
from spembed.parts import Part, by_size
from spembed.patterns.files import BUILT_IN_ROLES
from spembed.patterns.languages import PAPER_PATTERNS, resolve_patterns
from spembed.progress import log
from spembed.storage.tables import read_pairs, read_word_list
from spembed.text.terms import check_term_count

# A model's `settings`, with the values that stand where its recipe has no such setting.
_SUMMARY: dict[str, Any] = {
    "beta": 0.0,
    **dict.fromkeys(["min_count", "max_words", "lemmas", "alpha", "dim"]),
    "neighbours": 0,
    "topic_weight": None,
    "prior_weight": None,
    "phrases": False,
    "keep_identifiers": False,
    "weights": {},
    "antonym_floor": 1,
    "own_weight": 0.0,
    "unit_mean": True,
}


class Recipe(Part):
    name: str
    patterns: PatternChoice = PatternChoice()
    words: WordChoice
    blocks: tuple[Block, ...]
    steps: tuple[Step, ...]
    relations: tuple[Relation, ...] = (Opposites(search=CandidateSearch(nearest=0)),)
    # What each --prior adds to the blocks, if the recipe can take one.
    prior: PriorBlock | None = None
    # The recipe to recommend instead on text of ordinary size.
    more_accurate: str | None = None

    @property
    def values(self) -> dict[str, Any]:
        """Each setting by name. An option sets all the settings of its name."""
        return dict(replace(self, prior=None).settings()) | {
            f"{b.name}_weight": b.weight for b in self.blocks
        }

    @property
    def summary(self) -> dict[str, Any]:
        values, named = self.values, {"recipe": self.name, "prior": [p.source for p in self.priors]}
        return named | {name: values.get(name, v) for name, v in _SUMMARY.items()}

    @property
    def priors(self) -> list[PriorBlock]:
        return [block for block in self.blocks if isinstance(block, PriorBlock)]

    @property
    def smoother(self) -> Smooth:
        return next((step for step in self.steps if isinstance(step, Smooth)), Smooth())

    @property
    def unfinished(self) -> "Recipe":
        """Up to the smoother. `explain` and `tune` do the rest for a few rows."""
        return replace(
            self, steps=tuple(takewhile(lambda s: not isinstance(s, Smooth), self.steps))
        )

    def without(self, *kinds: type[Part]) -> "Recipe":
        lists = {name: getattr(self, name) for name in ("blocks", "steps", "relations")}
        kept: Any = {n: tuple(p for p in ps if type(p) not in kinds) for n, ps in lists.items()}
        return replace(self, **kept)


SP = Recipe(
    name="sp",
    patterns=PatternChoice(roles=BUILT_IN_ROLES, adds_lists=False),
    words=WordChoice(only_joined=True),
    blocks=(ListedRows(),),
    steps=(
        AddRelations(floor=3),
        OwnCoordinate(),
        FillEmptyRows(),
        UnitRows(),
        SmoothByCosine(neighbours=30, alpha=2.0, among=15_000),
        SubtractOpposedRows(),
        Project(),
    ),
    relations=(Opposites(), Synonyms()),
    more_accurate="hybrid",
)
HYBRID = Recipe(
    name="hybrid",
    patterns=PatternChoice(roles=BUILT_IN_ROLES, required=False),
    words=WordChoice(max_words=50_000),
    blocks=(
        PatternBlock(weight=by_size({17e6: 0.35, 1e8: 0.7})),
        WindowBlock(),
        TopicBlock(),
        LinksBlock(),
    ),
    steps=(
        PushContrasts(),
        PushListed(),
        CarryContrast(),
        PullSynonyms(),
        PushCompanions(),
        KeepOutline(),
        FillEmptyRows(),
        RareWordsApart(),
        Smooth(),
        Project(),
    ),
    relations=(Opposites(), Synonyms(), Companions()),
    prior=PriorBlock(),
)
SCHWARTZ2015 = Recipe(
    name="schwartz2015",
    patterns=PatternChoice(given=resolve_patterns(PAPER_PATTERNS)),
    words=WordChoice(lemmas=False, keep_boilerplate=True, only_joined=True),
    blocks=(PatternRows(),),
    steps=(
        SubtractAntonyms(),
        AddRelations(),
        FillEmptyRows(),
        Smooth(neighbours=250, alpha=7.0, unit_mean=False),
        Project(),
    ),
)
WINDOW = Recipe(
    name="window",
    patterns=PatternChoice(required=False),
    words=WordChoice(lemmas=False, keep_boilerplate=True, max_words=50_000),
    blocks=(BagRows(),),
    steps=(AddRelations(), UnitRows(), FillEmptyRows(), Smooth(), Project()),
)
RECIPES = {recipe.name: recipe for recipe in (SP, HYBRID, SCHWARTZ2015, WINDOW)}


def _with_lists(words: WordChoice, options: BuildOptions, encoding: str | None) -> WordChoice:
    terms, table = () if options.terms is None else options.terms, options.lemma_table or {}
    if isinstance(terms, str | os.PathLike):
        terms = read_word_list(Path(terms), "term list", encoding)
    if isinstance(table, str | os.PathLike):
        table = read_pairs(Path(table), "lemma table", encoding)
    listed = tuple(term.replace("_", " ") for term in terms)
    check_term_count(len(listed))
    return replace(words, terms=listed, lemma_table=tuple(table.items()))


def _with_priors(recipe: Recipe, options: BuildOptions) -> Recipe:
    """They come first, so that a fault in one shows before the other blocks are made."""
    if not options.prior:
        return recipe
    if recipe.prior is None:
        raise SpembedError(f"--prior has no part in {recipe.name}. Add --recipe hybrid.")
    sources = dict.fromkeys(map(locate, options.priors))
    priors = (replace(recipe.prior, source=source, among=len(sources)) for source in sources)
    return replace(recipe, blocks=(*priors, *recipe.blocks))


def recipe_for(options: BuildOptions, encoding: str | None = None) -> Recipe:
    """The named recipe, changed as the options say."""
    if options.recipe not in RECIPES:
        raise unknown_choice("recipe", options.recipe, RECIPES)
    recipe = RECIPES[options.recipe]
    given = {name: getattr(options, name) for name in _SUMMARY.keys() & vars(options).keys()}
    given = {name: value for name, value in given.items() if value is not None}
    if "topic_weight" in given.keys() - recipe.values.keys():
        raise SpembedError(f"--topic-weight has no part in {recipe.name}. Add --recipe hybrid.")
    recipe = _with_priors(recipe, options).changing(**given)
    patterns = replace(recipe.patterns, weighed=tuple(options.weights or ()))
    if options.patterns is not None:
        patterns = patterns.naming(resolve_patterns(options.patterns, encoding))
    weighed = (replace(b, weight=given.get(f"{b.name}_weight", b.weight)) for b in recipe.blocks)
    words = _with_lists(recipe.words, options, encoding)
    recipe = replace(recipe, patterns=patterns, words=words, blocks=tuple(weighed))
    idle = dict.fromkeys(given.keys() - recipe.values.keys(), f"another recipe than {recipe.name}")
    idle |= {} if options.prior else {"prior_weight": "--prior"}
    for step in recipe.steps:
        idle |= step.idle_settings()
    for name in sorted(idle.keys() & given.keys()):
        if given[name]:
            log.warning("%s %g has no effect: it needs %s.", flag(name), given[name], idle[name])
    return recipe
