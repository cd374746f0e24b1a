"""What a thesaurus is made of."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

from spembed.declaring import Options, option
from spembed.errors import SpembedError, unknown_choice

KINDS = "abbreviation", "spelling", "synonym", "derivation", "related"
ABBREVIATION, SPELLING, SYNONYM, DERIVATION, RELATED = KINDS
DEFAULT_CONFIDENCE = 0.5


@dataclass(frozen=True)
class Entry:
    """A word that a thesaurus lists under a headword, with the cosine between the two as `score`.

    `confidence` is None where there is only the cosine to go by. `weight` is for a query.
    `ambiguous` marks an abbreviation with several meanings, and `evidence` is a sentence that
    defines it. `forms` pairs each inflection of the headword with the entry's. `confirmed_by` is
    "text", "judge" or "review", or empty for a mere guess.
    """

    word: str
    score: float
    kind: str = RELATED
    confidence: float | None = None
    weight: float | None = None
    ambiguous: bool = False
    evidence: str = field(default="", repr=False)
    forms: tuple[tuple[str, str], ...] = ()
    confirmed_by: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "score", round(min(float(self.score), 1.0), 4))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"evidence": ""}  # A pickle holds no sentence.


Entries: TypeAlias = dict[str, list[Entry]]


class Thesaurus(Entries):
    """Each headword's entries, commonest headword first.

    `waiting` has likely synonyms that nothing confirms, and `language` is the text's. `added` and
    `removed` pair a headword with an entry, for what differs from the `previous` file. `options`
    is a digest of what chose the entries. No rule may fire inside one of the `terms`. `demand`
    says how much each headword is searched for, if a query log was given.
    """

    def __init__(self, entries: Entries, language: str, waiting: Entries, options: str) -> None:
        super().__init__({word: listed for word, listed in entries.items() if listed})
        self.language, self.waiting, self.options = language, waiting, options
        self.terms: list[str] = []
        self.demand: dict[str, float] = {}
        self.added: list[tuple[str, Entry]] = []
        self.removed: list[tuple[str, Entry]] = []


@dataclass(frozen=True)
class ThesaurusOptions(Options):
    """Which entries are wanted, and for which `words`, each with its number of searches."""

    words: dict[str, int] | None = None
    kinds: Any = option(
        "The kinds of entry, from abbreviation, spelling, synonym, derivation and related.",
        usual="the first three", metavar="A,B",
    )  # fmt: skip
    confidence: float | None = option(
        "Let in unconfirmed entries too, from this confidence on.", float, bounds=(0, 1)
    )
    threshold: float | None = option("The least cosine of an entry.", float, bounds=(0, 1))
    topn: int = option(
        "The most entries for one word.", int, 5, bounds=(1, 1000), typed_as=("--top",)
    )
    mutual: bool = option("Keep only words that list each other.", bool, False)
    search: bool = option(
        "Add weighted expansions for queries, from the words that share documents.", bool, False
    )

    def __post_init__(self) -> None:
        super().__post_init__()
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
    def wanted_kinds(self) -> tuple[str, ...]:
        return self.kinds or (ABBREVIATION, SPELLING, SYNONYM, *[RELATED] * self.search)
