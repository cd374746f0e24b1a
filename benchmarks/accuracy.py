"""Each kind of text, from the text alone, with a prior and with a judge, beside the peers."""

from dataclasses import dataclass, field
from pathlib import Path

import peers
from common import (
    add_other_texts,
    antonym_pairs,
    encoded,
    encoder_of,
    half,
    headline,
    parser,
    print_table,
    subsets,
    workspace_of,
)

import spembed
from spembed.embedding.pretrained import ENGLISH, MULTILINGUAL
from spembed.evaluation.datasets import Ratings, load_dataset

OTHER_TEXTS = {
    "bio": ("Bio-SimLex.txt", ENGLISH[0]),
    "italian": ("simlex-italian.txt", MULTILINGUAL[0]),
    "russian": ("multisimlex-russian.tsv", MULTILINGUAL[0]),
    "german": ("simlex-german.txt", MULTILINGUAL[0]),
    "chinese": ("multisimlex-chinese.tsv", MULTILINGUAL[0]),
}


@dataclass
class Case:
    name: str
    files: list[Path]
    ratings: Ratings
    prior: str
    cache: Path
    has_peers: bool
    has_slow_peers: bool
    models: dict = field(default_factory=dict)

    def built(self, recipe: str = "hybrid", **options) -> spembed.Vectors:
        if (key := repr((recipe, options))) not in self.models:
            workspace = workspace_of(self.files, self.cache)
            self.models[key] = workspace.build(recipe=recipe, name="trial", **options)
        return self.models[key]

    def both(self, model, *, infer: bool = False) -> str:
        """On all pairs, and on the half that nothing was tuned on."""
        sets = self.ratings, half(self.ratings, tuned=False)
        return "{:.3f} ({:.3f})".format(*(headline(model, data, infer=infer) for data in sets))

    def peer(self, kind: str, **options) -> spembed.Vectors:
        return spembed.load(peers.word2vec(kind, self.files, self.cache, **options))

    def fasttext(self, *sets: Ratings) -> spembed.Vectors | None:
        if not self.has_slow_peers:
            return None
        return spembed.load(peers.fasttext(self.files, self.cache, words_of(*sets)))

    def prior_alone(self, *sets: Ratings) -> spembed.Vectors:
        words = words_of(*sets)
        matrix = encoded(encoder_of(self.prior), words)
        return spembed.load(peers.write_vectors(self.cache / "prior.bin", words, matrix))


def words_of(*sets: Ratings) -> list[str]:
    return sorted({w.replace(" ", "_") for data in sets for pair in data.pairs for w in pair})


def text_alone(case: Case) -> list[object]:
    hybrid = case.built()
    ours = [case.both(hybrid), case.both(hybrid, infer=True), case.both(case.built("sp"))]
    trains = case.has_peers and len(case.files) == 1
    theirs = case.peer("skip-gram") if trains else None, case.fasttext(case.ratings)
    return [case.name, *ours, *(model and headline(model, case.ratings) for model in theirs)]


def pretrained(case: Case, unjudged: list[str]) -> list[object]:
    def cells(**options) -> list[str]:
        return [case.both(case.built(**options), infer=infer) for infer in (False, True)]

    judged = [None, None] if case.name in unjudged else cells(pretrained=True)
    return [case.name, *cells(prior=case.prior), *judged, case.both(case.prior_alone(case.ratings))]


def other_sets(cases: list[Case], sets: dict, rare: Ratings):
    def row(label, model):
        rare_score = headline(model, rare, infer=bool(model.settings))
        return label, *(headline(model, data) for data in sets.values()), rare_score

    for case in cases:
        yield row(f"{case.name}, the text alone", case.built())
        if spelt := case.fasttext(*sets.values(), rare):
            yield row(f"{case.name}, fastText", spelt)
    for case in cases:
        yield row(f"{case.name}, with a prior", case.built(prior=case.prior))
    for case in cases:
        yield row(f"{case.name}, `--pretrained`", case.built(pretrained=True))
    yield row("the prior alone", cases[0].prior_alone(*sets.values(), rare))


def main() -> None:
    arguments = parser(__doc__, ratings=True)
    add_other_texts(arguments)
    arguments.add_argument("--chinese", type=Path, help="a file in that language")
    arguments.add_argument(
        "--slow-peers", nargs="*", default=[], help="texts to train fastText on, like 17M or bio"
    )
    arguments.add_argument("--unjudged", nargs="*", default=[], help="texts to spare the judge")
    arguments.add_argument("--no-skip-gram", action="store_true")
    given = arguments.parse_args()
    cache, simlex, cases = given.cache, load_dataset("simlex999"), []

    def add(name, files, ratings, prior):
        trained = not given.no_skip_gram, name in given.slow_peers
        cases.append(Case(name, files, ratings, prior, cache, *trained))

    for files in subsets(given.corpus, cache):
        words = workspace_of(files, cache).extract_patterns(files).words
        add(f"{words / 1e6:.0f}M", files, simlex, ENGLISH[0])
    english, sizes = [cases[0], *cases[2:]], len(cases)
    for name, (ratings, prior) in OTHER_TEXTS.items():
        if file := getattr(given, name):
            add(name, [file], load_dataset(given.ratings / ratings), prior)
    header = ["", "hybrid", "with --infer", "sp", "skip-gram", "fastText"]
    print_table("From the text alone", header, map(text_alone, cases))
    header = ["", "with a prior", "and --infer", "--pretrained", "and --infer", "the prior alone"]
    rows = (pretrained(case, given.unjudged) for case in [*english, *cases[sizes:]])
    print_table("With pretrained models", header, rows)
    sets = {
        "SimVerb dev": load_dataset(given.ratings / "SimVerb-500-dev.txt"),
        "WordSim similarity": load_dataset("wordsim353-sim"),
        "WordSim-353": load_dataset("wordsim353"),
        "MEN dev": load_dataset(given.ratings / "MEN_dataset_lemma_form.dev"),
        "antonym AUC": antonym_pairs(given.ratings),
    }
    rare = load_dataset(given.ratings / "rare-words-dev.txt")
    rows = other_sets(english, sets, rare)
    print_table("Other English sets", ["", *sets, "rare words dev, inferred"], rows)


if __name__ == "__main__":
    main()
