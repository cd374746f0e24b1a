"""Senses on SemEval-2013 task 13, with the tables of Amrami and Goldberg (2018), and in Russian."""

import time
from pathlib import Path

import numpy as np
from common import parser, print_table
from sense_topic import sense_weights
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from stopwordsiso import stopwords

import spembed
from spembed.model.queries import model_of
from spembed.patterns.languages import load_language
from spembed.senses import semeval
from spembed.senses.clustering import cluster
from spembed.senses.language_model import DEFAULT_MODEL, PRECISIONS
from spembed.senses.methods import RECIPES, in_language, make_recipe
from spembed.senses.metrics import score_keys
from spembed.senses.mixture import split_by_mixture
from spembed.senses.options import SenseOptions
from spembed.senses.substitutes import SubstituteSource

PUBLISHED = [
    ("Amrami and Goldberg 2018 (ELMo), published", "11.3", "57.5", "25.4"),
    ("their 2019 follow-up (BERT-large), published", "21.4", "64.0", "37.0"),
    ("PolyLM-large (2021), published", "", "", "39.7"),
]
PUBLISHED_WITHOUT = [("MCC-S, published", "20.6"), ("Sense-Topic, published", "19.3")]
ABLATIONS = {
    "all steps": {},
    "no pattern": {"pattern": False},
    "no lemmas": {"lemmas": False},
    "no TF-IDF": {"tfidf": False},
}


class Task:
    def __init__(self, folder: Path, model: str, cache: Path | None) -> None:
        self.items = semeval.read_contexts(next(folder.glob("*.xml")))
        self.gold = semeval.read_key(folder / "keys" / "gold.key")
        self.tuned, self.other = sorted(self.items)[:25], sorted(self.items)[25:]
        self.sources = {name: SubstituteSource(model, name, cache) for name in PRECISIONS}

    def keys(
        self, name, precision, runs, clusters=None, words=None, **switches
    ) -> list[semeval.Key]:
        steps = {"pattern": True, "lemmas": True, "tfidf": True, **switches}
        recipe = in_language(
            make_recipe(SenseOptions(name, clusters, **steps)), load_language("en"), None
        )
        # A recipe that does not sample gives the same key for every seed.
        keys = [{} for _ in range(runs if recipe.representatives else 1)]
        for item in words or self.items:
            uses = self.items[item]
            word, listed = semeval.lemma_of(item), list(uses.values())
            views = self.sources[precision].substitutes(word, listed, recipe, "en")
            for seed, key in enumerate(keys):
                key[item] = semeval.as_labels(item, list(uses), cluster(views, recipe, seed)[1])
        return keys

    def mean(self, keys, words=None, measure="avg") -> str:
        gold = {word: self.gold[word] for word in words or self.gold}
        scores = [100 * getattr(score_keys(gold, key), measure) for key in keys]
        spread = f" ± {np.std(scores):.1f}" if len(keys) > 1 and measure == "avg" else ""
        return f"{np.mean(scores):.1f}{spread}"

    def row(self, keys) -> list[str]:
        totals = [self.mean(keys, measure=measure) for measure in ("fnmi", "fbc", "avg")]
        return [*totals, self.mean(keys, self.tuned), self.mean(keys, self.other)]

    def of_kind(self, tag: str) -> list[str]:
        return [word for word in self.gold if word.endswith(f".{tag}")]

    def tense_nmi(self, keys) -> float:
        """The mean over verbs of the NMI between a use's tense and its best sense."""
        scores = []
        for key, word in ((key, word) for key in keys for word in self.of_kind("v")):
            lemma, instances = semeval.lemma_of(word), self.gold[word]
            tenses = [tense(self.items[word][name].target.lower(), lemma) for name in instances]
            senses = [max(key[word][name], key=key[word][name].get) for name in instances]
            scores.append(normalized_mutual_info_score(tenses, senses))
        return float(np.mean(scores))


def tense(form: str, lemma: str) -> str:
    """By spelling alone, so the past tense and the past participle are one."""
    if form == lemma:
        return "base"
    return next((ending for ending in ("ing", "s") if form.endswith(ending)), "past")


def without_language_model(task: Task, folder: Path, runs: int):
    model = model_of(spembed.load(folder))
    methods = {
        "mixture": lambda word, uses, seed: split_by_mixture(model, None, seed, word, uses).weights,
        "Sense-Topic, ours": lambda _, uses, seed: sense_weights(uses, stopwords("en"), seed),
    }

    def key(weigh, seed: int) -> semeval.Key:
        return {
            item: semeval.as_labels(
                item, list(uses), weigh(semeval.lemma_of(item), list(uses.values()), seed)
            )
            for item, uses in task.items.items()
        }

    for name, weigh in methods.items():
        yield name, *task.row([key(weigh, seed) for seed in range(runs)])
    yield from ((name, "", "", score, "", "") for name, score in PUBLISHED_WITHOUT)


def russian(folder: Path, cache: Path):
    """The adjusted Rand index of the default, weighed by each word's uses as the task does."""
    spembed.SenseInducer(workdir=cache).semeval(next(folder.glob("*.xml")), cache / "russian.key")
    gold, ours = semeval.read_key(folder / "gold.key"), semeval.read_key(cache / "russian.key")

    def index(word: str) -> float:
        labels = [[max(k[word][n], key=k[word][n].get) for n in gold[word]] for k in (gold, ours)]
        return adjusted_rand_score(*labels)

    halves = sorted(gold)[::2], sorted(gold)[1::2]
    yield [np.average(list(map(index, w)), weights=[len(gold[one]) for one in w]) for w in halves]


def precisions(task: Task, names: list[str], words: list[str]):
    """Rates are of a few uses without the cache, after one that loads the model."""
    recipe = in_language(RECIPES["default"], load_language("en"), None)
    lemma, uses = semeval.lemma_of(words[0]), list(task.items[words[0]].values())[:20]
    for precision in names:
        fresh = SubstituteSource(task.sources[precision].name, precision, None)
        fresh.substitutes(lemma, uses[:1], recipe, "en")
        started = time.process_time()
        fresh.substitutes(lemma, uses, recipe, "en")
        rate = len(uses) / (time.process_time() - started)
        yield (
            precision,
            f"{rate:.1f}",
            task.mean(task.keys("default", precision, 1, words=words), words),
        )


def main() -> None:
    arguments = parser(__doc__, corpus=False)
    arguments.add_argument("semeval", type=Path, help="the folder with the XML file and keys/")
    arguments.add_argument("--model", default=DEFAULT_MODEL)
    arguments.add_argument("--precision", default="float32", help="for all but the last table")
    arguments.add_argument("--runs", type=int, default=30)
    arguments.add_argument("--side-runs", type=int, default=30, help="for ablations and clusters")
    arguments.add_argument("--vectors", type=Path, help="a model's folder, for the recipe mixture")
    arguments.add_argument("--russian", type=Path, help="RUSSE 2018's XML file and gold.key")
    arguments.add_argument("--only", nargs="+", help="some of the tables, by name")
    arguments.add_argument("--compare", nargs="+", default=PRECISIONS, help="for the last table")
    arguments.add_argument("--precision-words", type=int, default=25, help="for the last table")
    given = arguments.parse_args()
    task, precision = Task(given.semeval, given.model, given.cache), given.precision

    def systems():
        for name in RECIPES:
            yield name, *task.row(task.keys(name, precision, given.runs))
        for file in sorted((given.semeval / "keys").glob("*.key")):
            if file.stem != "gold":
                yield file.name, *task.row([semeval.read_key(file)])
        yield from ((*row, "", "") for row in PUBLISHED)

    def ablations():
        for label, switches in ABLATIONS.items():
            keys = task.keys("amrami2018", precision, given.side_runs, **switches)
            by_kind = [task.mean(keys, task.of_kind(tag)) for tag in "vnj"]
            yield label, task.mean(keys), *by_kind, task.tense_nmi(keys)
        yield "gold key", *[None] * 4, task.tense_nmi([task.gold])

    counts = [2, 4, 7, 10, 15, "auto"]
    by_clusters = (
        [name, *(task.mean(task.keys(name, precision, given.side_runs, n)) for n in counts)]
        for name in ("default", "amrami2018")
    )
    tables = {
        "systems": (["", "FNMI", "FBC", "AVG", "tuned 25", "other 25"], systems()),
        "ablations": (
            ["amrami2018", "AVG", "verbs", "nouns", "adjectives", "tense NMI"],
            ablations(),
        ),
        "clusters": (["clusters", *map(str, counts)], by_clusters),
        "precision": (
            ["", "uses a CPU-second", "AVG of default"],
            precisions(task, given.compare, task.tuned[: given.precision_words]),
        ),
    }
    if given.vectors:
        rows = without_language_model(task, given.vectors, min(given.runs, 3))
        tables["mixture"] = tables["systems"][0], rows
    if given.russian:
        tables["russian"] = ["tuned half", "other half"], russian(given.russian, given.cache)
    for name in given.only or tables:
        print_table(name.capitalize(), *tables[name])


if __name__ == "__main__":
    main()
