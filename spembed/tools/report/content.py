"""What the report shows, as plain data."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

import msgspec
import numpy as np

from spembed.arrays import Array
from spembed.compute.runner import Runner
from spembed.errors import SpembedError
from spembed.evaluation.datasets import BUILT_IN
from spembed.evaluation.scoring import score
from spembed.linalg.nearest import nearest
from spembed.model.scorers import Model
from spembed.tools.explain import Witness

NEIGHBOURS, OPPOSITES, SENTENCES = 10, 5, 4
MAP_WORDS, MAP_GROUPS = 500, 8
# The very commonest words are mostly function words, which make a dull map.
_MAP_SKIP = 100
_FACTS = ("corpus", "language", "settings", "patterns", "vocabulary", "dimensions")


def _scores(model: Model) -> list[dict[str, Any]]:
    results = []
    for dataset in BUILT_IN:
        with suppress(SpembedError):  # A corpus in another language covers no pair.
            results.append(asdict(score(model, dataset)))
    return results


def _map(model: Model, searchable: int) -> list[list[Any]]:
    """Each point's row, place from 0 to 1, and group."""
    from sklearn.cluster import KMeans
    from sklearn.manifold import TSNE

    skip = _MAP_SKIP if searchable >= MAP_WORDS + _MAP_SKIP else 0
    rows = np.arange(skip, min(searchable, skip + MAP_WORDS))
    if len(rows) <= MAP_GROUPS:
        return [[int(row), (row + 0.5) / len(rows), row % 2 / 2 + 0.25, 0] for row in rows]
    distances = np.maximum(1 - model.space.cosines_among(rows), 0)
    layout = TSNE(
        metric="precomputed", init="random", perplexity=min(15, len(rows) / 3), random_state=0
    )
    places = layout.fit_transform(distances)
    groups = KMeans(MAP_GROUPS, n_init=1, random_state=0).fit_predict(places)
    places = (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-9)
    return [
        [int(row), round(float(x), 4), round(float(y), 4), int(group)]
        for row, (x, y), group in zip(rows, places, groups, strict=True)
    ]


def _example_places(witness: Witness, row: int, partners: list[int]) -> list[tuple[int, int, str]]:
    """(position, partner, pattern) for the first few partners that share a pattern with the row."""
    found = []
    for partner in partners:
        if instances := witness.instances(row, partner):
            pattern, (_, _, places) = max(instances.items(), key=lambda item: sum(item[1][:2]))
            found.append((places[0], partner, pattern))
        if len(found) == SENTENCES:
            break
    return found


def _entries(model: Model, witness: Witness, rows: Array) -> list[dict[str, Any]]:
    words = model.words
    entries, wanted = [], []
    for row, near, scores in zip(
        rows, *nearest(model.space, rows, NEIGHBOURS, Runner.create()), strict=True
    ):
        opposites = model.opposites(row, OPPOSITES)
        listed = near[near >= 0].tolist()
        similar = [
            [words[other], round(float(s), 3)] for other, s in zip(listed, scores, strict=False)
        ]
        opposed = [[word, round(sureness, 2)] for word, sureness in opposites]
        entries.append(
            {"word": words[row], "similar": similar, "opposites": opposed, "sentences": []}
        )
        partners = [*model.rows(word for word, _ in opposites[:1]).tolist(), *listed]
        wanted += [
            (*place, row)
            for place in _example_places(witness, int(row), list(dict.fromkeys(partners)))
        ]
    for position, partner, pattern, row in sorted(wanted):
        quote = witness.quoter.quote(position)
        entries[row]["sentences"].append(
            [quote.text, f"{quote.file}:{quote.line}", pattern, words[partner]]
        )
    return entries


def gather(model: Model, words: int) -> dict[str, Any]:
    saved = model.evidence("A report")
    rows = np.arange(min(words, len(model.words)))
    forms, form_rows, _ = model.forms
    return {
        "name": model.name,
        **{key: msgspec.to_builtins(getattr(saved.record, key)) for key in _FACTS},
        "scores": _scores(model),
        "map": _map(model, len(rows)),
        "entries": _entries(model, Witness(saved), rows),
        "forms": [
            [form, row]
            for form, row in zip(forms, form_rows.tolist(), strict=True)
            if row < len(rows)
        ],
    }
