"""The options of sense induction."""

from dataclasses import dataclass

from spembed.declaring import PAPERS, RUNNING, Options, option


@dataclass(frozen=True)
class SenseOptions(Options):
    recipe: str = option(
        "The method: default, mixture (which needs no language model), states, amrami2018 or "
        "amrami2019.",
        default="default",
    )
    clusters: int | str | None = option(
        "The number of senses, or auto.", usual="auto, and 7 for the papers' recipes", metavar="N"
    )
    seed: int = option("The seed of all sampling.", int, 0, bounds=(0, 2**32))
    conjunction: str | None = option(
        "The word for `or` or `and` in the pattern, for a language without a file."
    )
    precision: str = option(
        "The language model's type of number: auto, float32, bfloat16 or int8.",
        default="auto", section=RUNNING,
    )  # fmt: skip
    pattern: bool = option("Ask for substitutes through a pattern.", bool, True, section=PAPERS)
    lemmas: bool = option("Count substitutes under their lemmas.", bool, True, section=PAPERS)
    tfidf: bool = option("Weigh substitutes by TF-IDF.", bool, True, section=PAPERS)
