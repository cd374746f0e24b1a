"""The ways of inducing senses."""

from dataclasses import dataclass, replace

from spembed.declaring import check_number
from spembed.errors import SpembedError, shown, unknown_choice
from spembed.patterns.languages import Language
from spembed.senses.language_model import Query
from spembed.senses.options import SenseOptions

MAX_CLUSTERS = 100
# The two recipes that ask for no substitutes.
STATES, MIXTURE = "states", "mixture"


@dataclass(frozen=True)
class SenseRecipe:
    """Each view is a list of queries whose logits are summed into one list of substitutes.

    With `representatives`, each use is sampled that many times, `samples` words from each view.
    Without, a use is one point: each word's chance of turning up in `samples` draws.
    """

    views: tuple[tuple[Query, ...], ...]
    top: int
    representatives: int
    samples: int
    as_sets: bool
    clusters: int | None
    # A cluster that is the best sense of fewer uses than this, or this share, joins another.
    least_uses: int
    least_share: float = 0.0
    lemmas: bool = True
    tfidf: bool = True


_AFTER, _BEFORE = "{target} <conjunction> {mask}", "{mask} <conjunction> {target}"
_PARAPHRASE, _MIRRORED = "{target} (<paraphrase> {mask})", "{mask} (<paraphrase> {target})"
_PLAIN = "{target}"

RECIPES = {
    "default": SenseRecipe(
        views=tuple((Query(template, 0.53),) for template in (_PARAPHRASE, _MIRRORED, _PLAIN)),
        top=200,
        representatives=0,
        samples=20,
        as_sets=True,
        clusters=None,
        least_uses=2,
        least_share=0.03,
    ),
    "amrami2018": SenseRecipe(
        views=((Query(_AFTER),), (Query(_BEFORE),)),
        top=50,
        representatives=20,
        samples=4,
        as_sets=False,
        clusters=7,
        least_uses=0,
    ),
    "amrami2019": SenseRecipe(
        views=((Query(_PARAPHRASE, 0.4), Query(_PLAIN, 0.4)),),
        top=200,
        representatives=15,
        samples=20,
        as_sets=True,
        clusters=7,
        least_uses=2,
    ),
}


def make_recipe(options: SenseOptions) -> SenseRecipe:
    """Return a recipe of substitutes. For the other two, it holds only their number of clusters."""
    name, clusters = options.recipe, options.clusters
    if name not in (*RECIPES, STATES, MIXTURE):
        raise unknown_choice("recipe", name, [*RECIPES, STATES, MIXTURE])
    recipe = replace(
        RECIPES.get(name, RECIPES["default"]), lemmas=options.lemmas, tfidf=options.tfidf
    )
    if not options.pattern:  # The model fills the target's own place, and as many words are drawn.
        recipe = replace(
            recipe, views=((Query("{mask}"),),), samples=recipe.samples * len(recipe.views)
        )
    if clusters is None:
        return recipe
    if clusters == "auto":
        return replace(
            recipe, clusters=None, least_uses=2, least_share=RECIPES["default"].least_share
        )
    if isinstance(clusters, str):
        if not (clusters.isascii() and clusters.isdigit() and len(clusters) < 10):
            raise SpembedError(
                f"--clusters {shown(clusters)} makes no sense. Give a number, or auto."
            )
        clusters = int(clusters)
    return replace(recipe, clusters=check_number("clusters", clusters, 1, MAX_CLUSTERS, whole=True))


def in_language(recipe: SenseRecipe, language: Language, conjunction: str | None) -> SenseRecipe:
    """Put the language's words, or a conjunction of the user's, into the queries."""

    def spelled(query: Query) -> Query:
        template = query.template
        for directive in ("conjunction", "paraphrase"):
            if f"<{directive}>" in template:
                words = conjunction or language.directives.get(directive)
                if not words:
                    raise SpembedError(
                        f"spembed knows no conjunction for {language.name}. Give its word for "
                        "`or` or `and` with --conjunction, or the right --language."
                    )
                template = template.replace(f"<{directive}>", words)
        return replace(query, template=template)

    views = recipe.views
    if (
        language.tokenization.elided
    ):  # After `l'`, a mask would be filled by its first letter alone.
        views = tuple(view for view in views if view[0].template != _MIRRORED)
    return replace(recipe, views=tuple(tuple(map(spelled, view)) for view in views))
