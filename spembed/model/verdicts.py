"""What a model has saved about a pair of words, put into plain words."""

from dataclasses import dataclass

from spembed.model.model import Model

# The least score of an opposite for each word. docs/benchmarks.md says how often each is right.
SURENESS = {"almost certain": 0.6, "likely": 0.3, "possible": 0.0}
# The score of synonyms that a judge confirms, and of those among them that the text casts doubt on.
SURE, DOUBTED = 1.0, 0.5


def sureness(score: float) -> str:
    return next(label for label, least in SURENESS.items() if score >= least)


@dataclass(frozen=True)
class Verdict:
    """The judge's probabilities. `entails` has first to second, and second to first.

    One of those is None if the other settled the pair. `reading` is "synonyms", "close in meaning",
    "one includes the other", "opposites", "different things" or "unsure".
    """

    reading: str
    entails: tuple[float | None, float | None]
    contradicts: float


def verdict_on(model: Model, first: str, second: str) -> Verdict | None:
    """Return the verdict, or None if no judge read the pair."""
    x, y = map(model.lookup.find, (first, second))
    if x is None or y is None:
        return None
    forward, backward = (model.scores_of("entails", a).get(b) for a, b in ((x, y), (y, x)))
    if not (read := [one for one in (forward, backward) if one is not None]):
        return None
    denied = (model.scores_of("contradicts", a).get(b, 0.0) for a, b in ((x, y), (y, x)))
    contradicts, reading = sum(denied) / len(read), "unsure"
    if min(read) > 0.5:
        reading = "synonyms" if y in model.scores_of("confirmed", x) else "close in meaning"
    elif contradicts > 0.5:
        reading = "opposites" if y in model.sure_opposites(x)[0] else "different things"
    elif max(read) > 0.5:
        reading = "one includes the other"
    entails = forward and round(forward, 3), backward and round(backward, 3)
    return Verdict(reading, entails, round(contradicts, 3))
