"""The recipes, and how a build's options change them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from spembed.components import Component
from spembed.counting.stages import PatternChoice
from spembed.counting.word_stages import WordChoice
from spembed.embedding.blocks.block import Block
from spembed.embedding.blocks.characters import CharacterBlock
from spembed.embedding.blocks.dependency import DependencyBlock
from spembed.embedding.blocks.pattern import PatternBlock, PatternPpmi, SymmetricPpmi
from spembed.embedding.blocks.prior import PriorBlock
from spembed.embedding.blocks.window import TopicBlock, WindowBlock, WindowPpmi
from spembed.embedding.judge.judging import Confirmed, Contradicts, Entails, Judge
from spembed.embedding.judge.scorer import JUDGE_FIX
from spembed.embedding.pretrained import recommended
from spembed.embedding.relations.candidates import CandidateSearch
from spembed.embedding.relations.opposites import Opposites
from spembed.embedding.relations.relation import Relation
from spembed.embedding.relations.synonyms import Synonyms
from spembed.embedding.rows import JoinBlocks
from spembed.embedding.steps.antonyms import (
    SubtractAntonymCounts,
    SubtractAntonymRows,
    SubtractAntonyms,
)
from spembed.embedding.steps.shaping import (
    AddRelations,
    AddSelfLoops,
    AppendPrincipalComponents,
    FillEmptyRows,
    Project,
    PullRelations,
    ReduceHubness,
    UnitRows,
)
from spembed.embedding.steps.smoother import Smooth, SmoothByCosine, SmoothBySynonymy
from spembed.embedding.steps.step import Step
from spembed.embedding.steps.verdicts import ApplyVerdicts
from spembed.embedding.teacher import Teacher
from spembed.errors import SpembedError, unknown_choice
from spembed.model.hub import locate
from spembed.model.priors.kinds import PRIOR_FIX
from spembed.options import BuildOptions
from spembed.patterns.files import BUILT_IN_ROLES
from spembed.patterns.languages import PAPER_PATTERNS, Language, resolve_patterns
from spembed.progress import log
from spembed.spelling import flag
from spembed.storage.tables import read_pairs, read_word_list
from spembed.text.terms import check_term_count

AUTO = "auto"
# The options that set a field of a recipe, each with that field's path.
SETTINGS = {name: one.setting for name, (one, _) in BuildOptions.declared().items() if one.setting}
# What a model's settings say of an option that its recipe has no use for, if not None.
_LACKING = {"beta": 0.0, "neighbours": 0, "weights": dict[str, float]()}


class Recipe(Component):
    """A frozen value that lists all that turns a corpus into vectors."""

    title: str
    patterns: PatternChoice = PatternChoice()
    words: WordChoice
    blocks: tuple[Block, ...]
    join: JoinBlocks = JoinBlocks()
    search: CandidateSearch = CandidateSearch()
    relations: tuple[Relation, ...] = (Opposites(), Synonyms())
    steps: tuple[Step, ...]
    # What each --prior adds to the blocks, if the recipe can take one.
    prior: PriorBlock | None = None
    judge: Judge | None = None
    teacher: Teacher | None = None
    # Whether the language's recommended prior and judge stand in for any that are not named.
    pretrained: bool = False
    # Whether `similar` keeps to a word's class.
    lists_by_class: bool = False
    is_named_by_beta: bool = True

    def part(self, name: str) -> Any:
        """Return the first part of a name, or None."""
        parts = (
            self.words,
            self.join,
            self.search,
            *self.blocks,
            *self.relations,
            *self.steps,
            self.judge,
        )
        return next((part for part in parts if part and part.name == name), None)

    def changing(self, values: Mapping[str, Any]) -> "Recipe":
        """Return the recipe with fields set by their paths, as in {"antonyms.beta": 0}."""
        recipe = self
        for path, value in values.items():
            name, setting = path.split(".")
            if not hasattr(recipe.part(name), setting):
                raise KeyError(f"The recipe {self.title} has no setting {path}.")
            recipe = _rewritten(recipe, name, {setting: value})
            if path == "antonyms.beta":  # One β serves the judge's step too.
                recipe = _rewritten(recipe, ApplyVerdicts.name, {setting: value})
        return recipe

    def without(self, name: str) -> "Recipe":
        """Return the recipe without the blocks and steps of a name, for an ablation."""
        blocks = tuple(block for block in self.blocks if block.name != name)
        return replace(self, blocks=blocks, steps=tuple(s for s in self.steps if s.name != name))

    @property
    def summary(self) -> dict[str, Any]:
        """The value of each option, which a model keeps as its `settings`."""
        settings: dict[str, Any] = {"recipe": self.title, "prior": [p.source for p in self.priors]}
        settings |= {"judge": self.judge and self.judge.source, "pretrained": self.pretrained}
        settings["teacher"] = self.teacher and self.teacher.source
        for option, path in SETTINGS.items():
            name, setting = path.split(".")
            settings[option] = getattr(self.part(name), setting, _LACKING.get(option))
        return settings

    @property
    def width(self) -> int | None:
        """The number of dimensions of its vectors, or None if they are sparse."""
        dim = self.part("projection").dim
        if not (axes := self.part("components")):
            return dim
        whole = axes.dimensions + getattr(self.part("hubness"), "dimensions", 0)
        return min(dim or whole, whole)

    @property
    def priors(self) -> list[PriorBlock]:
        return [block for block in self.blocks if isinstance(block, PriorBlock)]

    def with_priors(self, sources: Sequence[str]) -> "Recipe":
        """Return this recipe with a block for each prior.

        They run first, so that a bad source fails early.
        """
        assert self.prior
        priors = (replace(self.prior, source=source, among=len(sources)) for source in sources)
        wider = {
            "join.axes": self.prior.joined_axes,
            "components.axes": self.prior.components,
            "components.weight": self.prior.component_weight,
        }
        wider["topic.weight"] = self.part("topic").weight * self.prior.topic_factor
        return replace(self, blocks=(*priors, *self.blocks)).changing(wider)

    def with_judge(self, source: str) -> "Recipe":
        """Return this recipe with a judge, and with the step that applies its verdicts."""
        after, beta = self.steps.index(self.part("components")) + 1, self.part("antonyms").beta
        steps = *self.steps[:after], ApplyVerdicts(beta=beta), *self.steps[after:]
        relations = *self.relations, Confirmed(), Entails(), Contradicts()
        judged = replace(self, judge=Judge(source=source), steps=steps, relations=relations)
        return judged.changing({"opposites.sure": Judge.sure_opposite})

    def for_text(self, language: Language, size: int) -> "Recipe":
        """Return the recipe with all that depends on the text's language and size filled in."""
        recipe = self
        if self.pretrained:
            priors, judge, teacher = recommended(language)
            recipe = replace(recipe, teacher=self.teacher or Teacher(source=teacher))
            recipe = recipe if self.priors else recipe.with_priors(priors)
            recipe = recipe.with_judge(judge) if judge and not self.judge else recipe
        if language.code in ("zh", "ja") and self.part("components"):
            recipe = replace(recipe, blocks=(*recipe.blocks, CharacterBlock()))
        return recipe.sized(size)

    @property
    def unsmoothed(self) -> "Recipe":
        """The recipe up to its smoother."""
        return replace(self, steps=tuple(takewhile(lambda s: s.name != "smoother", self.steps)))


def _rewritten(value: Any, name: str, changes: dict[str, Any]) -> Any:
    """Return a recipe, or one of its fields, with the parts of one name changed."""
    if isinstance(value, Recipe):
        return Recipe(**{key: _rewritten(one, name, changes) for key, one in vars(value).items()})
    if isinstance(value, tuple):
        return tuple(_rewritten(one, name, changes) for one in value)
    is_named = isinstance(value, Component) and value.name == name
    return type(value)(**vars(value) | changes) if is_named else value


HYBRID = Recipe(
    title="hybrid",
    patterns=PatternChoice(roles=BUILT_IN_ROLES, required=False),
    words=WordChoice(max_words=50_000),
    blocks=(PatternBlock(), WindowBlock(), TopicBlock(), DependencyBlock()),
    steps=(
        PullRelations(),
        SubtractAntonyms(),
        SmoothBySynonymy(),
        AppendPrincipalComponents(),
        FillEmptyRows(),
        ReduceHubness(),
        Project(),
    ),
    prior=PriorBlock(),
    lists_by_class=True,
)
RELATED = replace(
    HYBRID,
    title="related",
    prior=PriorBlock(topic_factor=2.0),
    lists_by_class=False,
    is_named_by_beta=False,
).changing({"antonyms.beta": 0.0, "topic.weight": 4.0})
SP = Recipe(
    title="sp",
    patterns=PatternChoice(roles=BUILT_IN_ROLES, adds_lists=False),
    words=WordChoice(only_joined=True),
    blocks=(PatternPpmi(),),
    steps=(
        AddRelations(floor=3),
        AddSelfLoops(),
        FillEmptyRows(),
        UnitRows(),
        SmoothByCosine(neighbours=30, alpha=2.0, among=15_000),
        SubtractAntonymRows(),
        Project(),
    ),
)
SCHWARTZ2015 = Recipe(
    title="schwartz2015",
    patterns=PatternChoice(given=resolve_patterns(PAPER_PATTERNS)),
    words=WordChoice(lemmas=False, keep_boilerplate=True, only_joined=True),
    blocks=(SymmetricPpmi(),),
    search=CandidateSearch(nearest=0),
    relations=(Opposites(),),
    steps=(
        SubtractAntonymCounts(),
        AddRelations(),
        FillEmptyRows(),
        Smooth(neighbours=250, alpha=7.0, unit_mean=False),
        Project(),
    ),
)
WINDOW = Recipe(
    title="window",
    patterns=PatternChoice(required=False),
    words=WordChoice(lemmas=False, keep_boilerplate=True, max_words=50_000),
    blocks=(WindowPpmi(),),
    search=CandidateSearch(nearest=0),
    relations=(Opposites(),),
    steps=(AddRelations(), UnitRows(), FillEmptyRows(), Smooth(), Project()),
)
RECIPES = {recipe.title: recipe for recipe in (HYBRID, RELATED, SP, SCHWARTZ2015, WINDOW)}


def _with_lists(words: WordChoice, options: BuildOptions, encoding: str | None) -> WordChoice:
    terms, table = () if options.terms is None else options.terms, options.lemma_table or {}
    if isinstance(terms, str) and terms == AUTO:
        terms, words = (), replace(words, finds_terms=True)
    if isinstance(terms, str | os.PathLike):
        terms = read_word_list(Path(terms), "term list", encoding)
    if isinstance(table, str | os.PathLike):
        table = read_pairs(Path(table), "lemma table", encoding)
    listed = tuple(term.replace("_", " ") for term in terms)
    check_term_count(len(listed))
    return replace(words, terms=listed, lemma_table=tuple(table.items()))


def _with_models(recipe: Recipe, options: BuildOptions) -> Recipe:
    for name in ("prior", "judge", "pretrained"):
        if getattr(options, name) and recipe.prior is None:
            raise SpembedError(f"{flag(name)} has no part in {recipe.title}. Leave out --recipe.")
    if options.prior_weight is not None and recipe.prior:
        recipe = replace(recipe, prior=replace(recipe.prior, weight=options.prior_weight))
    if options.prior:
        sources = (locate(source, "prior", PRIOR_FIX) for source in options.priors)
        recipe = recipe.with_priors(list(dict.fromkeys(sources)))
    if options.judge:
        recipe = recipe.with_judge(locate(options.judge, "judge", JUDGE_FIX))
    return replace(recipe, pretrained=bool(options.pretrained))


def recipe_for(options: BuildOptions, encoding: str | None = None) -> Recipe:
    """Return the named recipe, changed as the options say."""
    if options.recipe not in RECIPES:
        raise unknown_choice("recipe", options.recipe, RECIPES)
    recipe = _with_models(RECIPES[options.recipe], options)
    if options.topic_weight is not None and not recipe.part("topic"):
        raise SpembedError(f"--topic-weight has no part in {recipe.title}. Leave out --recipe.")
    for option, path in SETTINGS.items():
        value = getattr(options, option)
        if value is not None and recipe.part(path.split(".")[0]):
            recipe = recipe.changing({path: value})
        elif value and not (option == "prior_weight" and options.pretrained):
            needed = "--prior" if option == "prior_weight" else "another recipe"
            log.warning("%s %g has no effect: it needs %s.", flag(option), value, needed)
    if options.alpha and not recipe.summary["neighbours"]:
        log.warning("--alpha %g has no effect: it needs --neighbours.", options.alpha)
    patterns = replace(recipe.patterns, weighed=tuple(options.weights or ()))
    if options.patterns is not None:
        patterns = patterns.naming(resolve_patterns(options.patterns, encoding))
    return replace(recipe, patterns=patterns, words=_with_lists(recipe.words, options, encoding))
