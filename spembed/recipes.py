"""The recipes. Each is a value, so an ablation is `replace(recipe, ...)`."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from spembed.blocks.block import Block
from spembed.blocks.pattern import PatternBlock, PatternRows
from spembed.blocks.window import BagRows, TopicBlock, WindowBlock
from spembed.corpus.terms import check_term_count
from spembed.errors import SpembedError, unknown_choice
from spembed.files.tables import read_pairs, read_word_list
from spembed.languages import PAPER_PATTERNS, resolve_patterns
from spembed.options import BuildOptions, flag
from spembed.parts import Part, by_size
from spembed.patterns import BUILT_IN_ROLES
from spembed.progress import log
from spembed.relations.opposites import Opposites
from spembed.relations.relation import Relation
from spembed.stages.counts import PatternChoice, WordChoice
from spembed.steps.finishing import FillEmptyRows, Project, Smooth
from spembed.steps.pushes import CarryContrast, PushContrasts, PushListed
from spembed.steps.rarity import RareWordsApart
from spembed.steps.step import Step
from spembed.steps.subtracting import (
    AddRelations,
    OwnCoordinate,
    PadThinRows,
    SubtractAntonyms,
    UnitRows,
)

# A model's `settings`, with the values that stand where its recipe has no such setting.
_SUMMARY: dict[str, Any] = {
    "beta": 0.0,
    **dict.fromkeys(["min_count", "max_words", "lemmas", "alpha", "dim"]),
    "neighbours": 0,
    "topic_weight": None,
    "phrases": False,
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
    relations: tuple[Relation, ...] = (Opposites(),)
    # The recipe to recommend instead on text of ordinary size.
    more_accurate: str | None = None

    @property
    def values(self) -> dict[str, Any]:
        """Each setting by name. An option sets all the settings of its name."""
        return dict(self.settings()) | {f"{b.name}_weight": b.weight for b in self.blocks}

    @property
    def summary(self) -> dict[str, Any]:
        values = self.values
        return {"recipe": self.name} | {name: values.get(name, v) for name, v in _SUMMARY.items()}

    @property
    def smoother(self) -> Smooth:
        return next((step for step in self.steps if isinstance(step, Smooth)), Smooth())

    @property
    def unfinished(self) -> "Recipe":
        """Without smoothing and projection, which `explain` and `tune` do for a few rows."""
        return self.without(Smooth, Project)

    def without(self, *kinds: type[Part]) -> "Recipe":
        lists = {name: getattr(self, name) for name in ("blocks", "steps", "relations")}
        kept: Any = {n: tuple(p for p in ps if type(p) not in kinds) for n, ps in lists.items()}
        return replace(self, **kept)


SP = Recipe(
    name="sp",
    words=WordChoice(only_joined=True),
    blocks=(PatternRows(),),
    steps=(
        SubtractAntonyms(antonym_floor=3),
        AddRelations(floor=3),
        OwnCoordinate(),
        PadThinRows(),
        UnitRows(),
        FillEmptyRows(),
        Smooth(neighbours=10),
        Project(),
    ),
    more_accurate="hybrid",
)
HYBRID = Recipe(
    name="hybrid",
    patterns=PatternChoice(roles=BUILT_IN_ROLES),
    words=WordChoice(max_words=50_000),
    blocks=(PatternBlock(weight=by_size({17e6: 0.4, 1e8: 1.0})), WindowBlock(), TopicBlock()),
    steps=(
        PushContrasts(),
        PushListed(),
        CarryContrast(),
        FillEmptyRows(),
        RareWordsApart(),
        Smooth(),
        Project(),
    ),
)
SCHWARTZ2015 = Recipe(
    name="schwartz2015",
    patterns=PatternChoice(given=resolve_patterns(PAPER_PATTERNS)),
    words=WordChoice(lemmas=False, only_joined=True),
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
    words=WordChoice(lemmas=False, max_words=50_000),
    blocks=(BagRows(),),
    steps=(AddRelations(), UnitRows(), FillEmptyRows(), Smooth(), Project()),
)
RECIPES = {recipe.name: recipe for recipe in (SP, HYBRID, SCHWARTZ2015, WINDOW)}


def format_1_steps(settings: Mapping[str, Any]) -> tuple[Step, ...]:
    """What made the rows at beta = 0 of a sparse model of format 1, which did not save them."""
    added = AddRelations(weights=settings["weights"], floor=settings["antonym_floor"])
    own = OwnCoordinate(own_weight=settings["own_weight"]), PadThinRows(), UnitRows()
    return (added, *own) if settings["own_weight"] else (added,)


def _with_lists(words: WordChoice, options: BuildOptions, encoding: str | None) -> WordChoice:
    terms, table = () if options.terms is None else options.terms, options.lemma_table or {}
    if isinstance(terms, str | os.PathLike):
        terms = read_word_list(Path(terms), "term list", encoding)
    if isinstance(table, str | os.PathLike):
        table = read_pairs(Path(table), "lemma table", encoding)
    listed = tuple(term.replace("_", " ") for term in terms)
    check_term_count(len(listed))
    return replace(words, terms=listed, lemma_table=tuple(table.items()))


def recipe_for(options: BuildOptions, encoding: str | None = None) -> Recipe:
    """The named recipe, changed as the options say."""
    if options.recipe not in RECIPES:
        raise unknown_choice("recipe", options.recipe, RECIPES)
    recipe = RECIPES[options.recipe]
    given = {name: getattr(options, name) for name in _SUMMARY.keys() & vars(options).keys()}
    given = {name: value for name, value in given.items() if value is not None}
    if "topic_weight" in given.keys() - recipe.values.keys():
        raise SpembedError(f"--topic-weight has no part in {recipe.name}. Add --recipe hybrid.")
    recipe = recipe.changing(**given)
    patterns = replace(recipe.patterns, weighed=tuple(options.weights or ()))
    if options.patterns is not None:
        patterns = replace(patterns, given=resolve_patterns(options.patterns, encoding))
    weighed = (replace(b, weight=given.get(f"{b.name}_weight", b.weight)) for b in recipe.blocks)
    words = _with_lists(recipe.words, options, encoding)
    recipe = replace(recipe, patterns=patterns, words=words, blocks=tuple(weighed))
    idle = dict.fromkeys(given.keys() - recipe.values.keys(), f"another recipe than {recipe.name}")
    for step in recipe.steps:
        idle |= step.idle_settings()
    for name in sorted(idle.keys() & given.keys()):
        if given[name]:
            log.warning("%s %g has no effect: it needs %s.", flag(name), given[name], idle[name])
    return recipe
