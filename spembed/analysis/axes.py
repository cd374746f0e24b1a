"""Place words between two poles, such as rich and poor."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from spembed.analysis.concordance import Z_95
from spembed.analysis.indexed_text import IndexedText
from spembed.arrays import Array, best_first, unit_rows
from spembed.errors import SpembedError, shown
from spembed.model.model import Model
from spembed.progress import log
from spembed.runner import Runner
from spembed.text.fields.subcorpora import Where

# "rich:poor" or ("rich", "poor"), or several of either.
Poles: TypeAlias = str | Sequence[str] | Iterable[str | Sequence[str]]

# Each pole's nearest words are its other wordings, which the interval draws on.
WORDINGS, DRAWS, LISTED_WORDS = 4, 200, 10_000
LEAST_DOCUMENTS = 5


@dataclass(frozen=True)
class AxisProjection:
    """`score` is the cosine with the axis, higher toward the first pole, with a 95% interval."""

    word: str
    score: float
    interval: tuple[float, float]


def pairs_of(poles: Poles) -> list[tuple[str, str]]:
    given: list[str | Sequence[str]] = [poles] if isinstance(poles, str) else list(poles)
    if isinstance(poles, tuple) and all(isinstance(p, str) and ":" not in p for p in poles):
        given = [poles]
    pairs = []
    for one in given or [""]:
        words = [word.strip() for word in (re.split("[:：]", one) if isinstance(one, str) else one)]
        if len(words) != 2 or not all(words):
            raise SpembedError(f"{shown(one)} is no pair of poles. Write it like rich:poor.")
        pairs.append((words[0], words[1]))
    return pairs


def _axes(model: Model, poles: Array) -> Array:
    """Return the unit axis of poles: (pairs, 2), and then its draws with other pairs and
    wordings.
    """
    vectors = model.space.rows(poles.ravel())
    cosines = model.space.scores(vectors)
    cosines[:, [*poles.ravel(), *model.function_rows]] = -np.inf
    near = np.array([best_first(row, min(WORDINGS, len(row))) for row in cosines])
    random, signs = np.random.default_rng(0), np.resize(np.array([1, -1], np.float32), len(vectors))
    pairs = random.dirichlet(np.ones(len(poles)), DRAWS).repeat(2, axis=1) * signs
    wordings = random.dirichlet([WORDINGS, *[1] * near.shape[1]], (DRAWS, len(vectors)))
    basis = model.space.rows(np.column_stack([poles.ravel(), near]).ravel())
    drawn = (pairs[..., None] * wordings).reshape(DRAWS, -1).astype(np.float32) @ basis
    return unit_rows(np.vstack([signs @ vectors, drawn]))


def _shifts(text: IndexedText, rows: Array, axis: Array, where: Where) -> tuple[Array, Array]:
    """Return how far each word's uses in some documents lie from all its uses, and the error of
    that.
    """
    from spembed.analysis.contexts import DIMENSIONS, Subcorpus, context_vectors, map_to_model

    model, runner = text.model, Runner.create()
    chosen, vectors = text.fields.select(where), context_vectors(model, DIMENSIONS, runner)
    assert chosen is not None
    taught = np.union1d(rows, np.arange(min(len(model.words), LISTED_WORDS // 2)))
    whole = Subcorpus(text, np.ones_like(chosen), model.counts, taught, vectors, runner)
    part = Subcorpus(text, chosen, text.counts(chosen), rows, vectors, runner)
    means = np.array([(d := whole.documents(row)).sum(axis=0) / max(len(d), 1) for row in taught])
    direction = map_to_model(means, model.space.scores(axis[None]).T[taught], runner)[:, 0]
    shifts, errors = np.full((2, len(rows)), np.nan)
    for at, usual in enumerate(means[np.searchsorted(taught, rows)] @ direction):
        if len(scores := part.documents(rows[at]) @ direction) >= LEAST_DOCUMENTS:
            shifts[at], errors[at] = scores.mean() - usual, scores.std(ddof=1) / len(scores) ** 0.5
    return shifts, errors


def place(
    model: Model,
    poles: Poles,
    words: list[str] | None,
    top: int,
    text: IndexedText | None,
    where: Where,
) -> list[AxisProjection]:
    """Return the places of some words, or of the `top` common ones nearest to each pole.

    With a `text`, they are placed as they are used in its documents that meet `where`.
    """
    pole_rows = model.rows(word for pair in pairs_of(poles) for word in pair).reshape(-1, 2)
    if (pole_rows[:, 0] == pole_rows[:, 1]).any():
        raise SpembedError(
            f"The two poles of a pair in {shown(poles)} are one word. Give opposites."
        )
    axes = _axes(model, pole_rows)
    scores = model.space.scores(axes[:1])[0]
    if words is None:
        barred = [*pole_rows.ravel(), *model.function_rows, *np.flatnonzero(model.is_name)]
        rows = np.setdiff1d(np.arange(min(len(scores), LISTED_WORDS)), barred)
    else:
        rows = np.unique(model.known_rows(words))
    shifts, errors = _shifts(text, rows, axes[0], where) if text else np.zeros((2, len(rows)))
    kept = np.flatnonzero(np.isfinite(shifts))
    kept = kept[np.argsort(-(scores[rows] + shifts)[kept], kind="stable")]
    if words is None and len(kept) > 2 * top:
        kept = np.append(kept[:top], kept[-top:])
    lacking = [word for word in words or () if model.lookup.find(word) not in rows[kept]]
    if lacking or not len(kept):
        cause = "a vector" + f" or {LEAST_DOCUMENTS} documents in that part" * bool(where)
        if not len(kept):
            raise SpembedError(f"Each of the words lacks {cause}. Give commoner ones.")
        log.warning("Left out, for lack of %s: %s.", cause, shown(", ".join(lacking), 300))
    drawn = np.vstack(
        [
            model.space.rows(part) @ axes[1:].T
            for part in np.array_split(rows[kept], 1 + len(kept) // 256)
        ]
    )
    centres, reaches = (
        (scores[rows] + shifts)[kept],
        Z_95 * np.hypot(drawn.std(axis=1), errors[kept]),
    )
    figures = np.round(np.column_stack([centres, centres - reaches, centres + reaches]), 4).tolist()
    return [
        AxisProjection(model.words[row], score, (low, high))
        for row, (score, low, high) in zip(rows[kept], figures, strict=True)
    ]
