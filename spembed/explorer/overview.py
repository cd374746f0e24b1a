"""What a page says of the whole model: its text, its scores, its patterns and a map."""

import math
import re
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import msgspec
import numpy as np

from spembed.arrays import Array
from spembed.errors import SpembedError
from spembed.evaluation.datasets import BUILT_IN
from spembed.evaluation.scoring import evaluate
from spembed.model.model import Model
from spembed.patterns.languages import load_language
from spembed.text.fields.subcorpora import Fields
from spembed.text.quotes import Quoter
from spembed.vectors import Vectors

MAP_WORDS, NAMED_FILES = 240, 6
# The very commonest words are mostly function words, which make a dull map.
_MAP_SKIP = 100
# SimLex-999 for tuned skip-gram on so many million words of English, from docs/benchmarks.md.
_SKIP_GRAM = {2: 0.22, 17: 0.39}
# One rater against the others, as Schwartz, Reichart and Rappoport (2015) give it.
_PEOPLE = {"simlex999": 0.651, "wordsim353-sim": 0.756}


def file_name(path: str) -> str:
    """Return a path without its folders, since a page may be shared."""
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1]


def _scores(model: Model) -> list[dict[str, Any]]:
    results = []
    for dataset in BUILT_IN:
        with suppress(SpembedError):  # A corpus in another language covers no pair.
            results.append(
                asdict(evaluate(Vectors(model), dataset)) | {"people": _PEOPLE.get(dataset)}
            )
    return results


def spread_out(places: Array) -> list[list[float]]:
    """Return each coordinate by its rank, from 0 to 1, so that labels fill the room."""
    return np.round((places.argsort(axis=0).argsort(axis=0) + 0.5) / len(places), 3).tolist()


def flat_places(cosines: Array) -> Array:
    """Return two coordinates for each of a few words, by classical scaling."""
    centred = cosines - cosines.mean(axis=0) - cosines.mean(axis=1)[:, None] + cosines.mean()
    return np.pad(np.linalg.eigh(centred)[1][:, :-3:-1], [(0, 0), (0, max(0, 2 - len(cosines)))])


def _map(model: Model, searchable: int) -> list[list[Any]]:
    from sklearn.manifold import TSNE

    skip = _MAP_SKIP if searchable >= MAP_WORDS + _MAP_SKIP else 0
    rows = np.setdiff1d(np.arange(skip, min(searchable, skip + MAP_WORDS)), model.function_rows)
    if not len(rows):
        return []
    cosines = model.space.cosines_among(rows)
    places = flat_places(cosines)
    if len(rows) > 50:
        layout = TSNE(
            metric="precomputed", init=1e-3 * places, perplexity=12, max_iter=400, method="exact"
        )
        places = layout.fit_transform(np.maximum(1 - cosines, 0))
    return [[model.words[row], *place] for row, place in zip(rows, spread_out(places), strict=True)]


def _about(model: Model) -> dict[str, Any]:
    """Return the documents' number, their first and last year, and titles from across them."""
    if not (saved := model.require_saved("A page")).has_text:
        return {}
    fields = Fields(quoter := Quoter(saved.files))
    values, by = fields.described(1000)
    named = {name.lower(): seen for name, seen in values.items()}
    titles = named.get("title", [])
    dated = (
        values.get((by or "").partition("/")[0], [])
        if "/" in (by or "") or (by or "").lower() == "year"
        else []
    )
    years = [year[0] for cell in dated[:1] + dated[-1:] if (year := re.search(r"\d{4}", cell))]
    titles = [title[:80] for title in titles[:: max(len(titles) // 3, 1)][:3]]
    return {"documents": len(quoter.documents), "years": years, "titles": titles}


def findings(model: Model, searchable: int) -> dict[str, Any]:
    """Return the scores and the map, which take seconds."""
    is_english = model.require_saved("A page").record.language in ("en", "und")
    scores = _scores(model) if is_english else []
    return {"scores": scores, "map": _map(model, searchable), "about": _about(model)}


def summary(model: Model, searchable: int) -> dict[str, Any]:
    saved = model.require_saved("A page")
    record, settings = saved.record, saved.record.built_with
    files = Quoter(saved.files).names if saved.has_text else []
    size = min(
        _SKIP_GRAM, key=lambda million: abs(math.log(1e6 * million / max(record.corpus.words, 1)))
    )
    return {
        "name": model.name,
        "language": load_language(record.language).name,
        "language_code": record.language,
        "files": list(
            map(
                file_name,
                (
                    files[at]
                    for at in np.unique(
                        np.linspace(0, len(files) - 1, min(len(files), NAMED_FILES), dtype=int)
                    )
                ),
            )
        ),
        "corpus": msgspec.to_builtins(record.corpus),
        "settings": settings,
        "patterns": [msgspec.to_builtins(pattern) for pattern in record.patterns if pattern.count],
        "vocabulary": record.vocabulary,
        "dimensions": record.dimensions,
        "searchable": searchable,
        "skip_gram": {"million_words": size, "simlex999": _SKIP_GRAM[size]},
        "lack_of_contrast": model.lack_of_contrast,
    }
