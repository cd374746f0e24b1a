"""What a model has saved about a pair of words, put into plain words."""

from dataclasses import dataclass

from spembed.model.model import Model

# The least score of an opposite for each word. docs/benchmarks.md says how often each is right.
SURENESS = {"almost certain": 0.6, "likely": 0.3, "possible": 0.0}


def sureness(score: float) -> str:
    return next(label for label, least in SURENESS.items() if score >= least)


@dataclass(frozen=True)
class Verdict:
    """The judge's probabilities. `entails` has first to second, and second to first.

    `reading` is "synonyms", "close in meaning", "one includes the other", "opposites", "different
    things" or "unsure".
    """

    reading: str
    entails: tuple[float, float]
    contradicts: float


def verdict_on(model: Model, first: str, second: str) -> Verdict | None:
    """Return the verdict, or None if no judge read the pair."""
    x, y = map(model.lookup.find, (first, second))
    if x is None or y is None or y not in (forward := model.scores_of("entails", x)):
        return None
    entails = forward[y], model.scores_of("entails", y).get(x, 0.0)
    contradicts = (
        sum(model.scores_of("contradicts", a).get(b, 0.0) for a, b in ((x, y), (y, x))) / 2
    )
    reading = "unsure"
    if min(entails) > 0.5:
        reading = "synonyms" if y in model.scores_of("confirmed", x) else "close in meaning"
    elif contradicts > 0.5:
        reading = "opposites" if y in model.sure_opposites(x)[0] else "different things"
    elif max(entails) > 0.5:
        reading = "one includes the other"
    return Verdict(reading, (round(entails[0], 3), round(entails[1], 3)), round(contradicts, 3))
