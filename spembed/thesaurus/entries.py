"""What a thesaurus is made of."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from spembed.errors import SpembedError, unknown_choice
from spembed.options import check_number

ABBREVIATION, SPELLING, SYNONYM, RELATED = KINDS = "abbreviation", "spelling", "synonym", "related"
DEFAULT_CONFIDENCE = 0.5


class Entry(tuple[str, float]):
    """It unpacks as a word and its cosine with the headword.

    `confidence` is None where there is only the cosine to go by. `weight` is for a query.
    `ambiguous` marks an abbreviation with several meanings. `forms` pairs each inflection of the
    headword with the entry's.
    """

    kind: str = RELATED
    confidence: float | None = None
    weight: float | None = None
    ambiguous: bool = False
    evidence: str = ""
    forms: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, word: str, score: float, **facts: Any) -> "Entry":
        entry = cls((word, round(min(float(score), 1.0), 4)))
        vars(entry).update(facts)
        return entry

    @property
    def word(self) -> str:
        return self[0]

    @property
    def score(self) -> float:
        return self[1]

    def changed(self, **facts: Any) -> "Entry":
        return Entry.of(*self, **vars(self) | facts)


Thesaurus: TypeAlias = dict[str, list[Entry]]


@dataclass(frozen=True)
class Wishes:
    """Which entries are wanted. A `threshold` alone asks for whatever has that cosine."""

    words: list[str] | None = None
    threshold: float | None = None
    top: int = 5
    mutual: bool = False
    kinds: Any = None
    confidence: float | None = None
    search: bool = False

    def __post_init__(self) -> None:
        check_number("top", self.top, 1, 1000, whole=True)
        for name in ("threshold", "confidence"):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), 0, 1)
        if self.kinds is not None:
            typed = (
                self.kinds.replace(",", " ").split() if isinstance(self.kinds, str) else self.kinds
            )
            kinds = [kind.strip().lower().removesuffix("s") for kind in typed]
            if not kinds:
                raise SpembedError(f"--kinds is empty. Choose from: {', '.join(KINDS)}.")
            for kind in set(kinds) - set(KINDS):
                raise unknown_choice("kind", kind, KINDS)
            object.__setattr__(self, "kinds", tuple(kinds))

    @property
    def by_cosine(self) -> bool:
        return self.threshold is not None and (self.kinds, self.confidence) == (None, None)

    @property
    def wanted_kinds(self) -> tuple[str, ...]:
        return self.kinds or (KINDS if self.by_cosine or self.search else KINDS[:-1])
