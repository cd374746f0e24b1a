"""What synonym files do for BM25 in real Lucene. Needs a JDK and Debian's liblucene8-java.

Each collection is a folder with corpus.jsonl.xz, queries.tsv and qrels.tsv.
"""

import json
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import peers
from common import parser, print_table
from scipy.stats import ttest_rel
from wordnet import read_wordnet
from xopen import xopen

import spembed
from spembed.thesaurus.entries import Entry

SEARCH = Path(__file__).parent.parent / "tests" / "thesaurus" / "Search.java"
JARS = [f"/usr/share/java/lucene-{name}-8.7.0.jar" for name in ("core", "analyzers-common")]
FEEDBACK_DOCUMENTS, FEEDBACK_WORDS = 10, 20


class Collection:
    def __init__(self, folder: Path, cache: Path) -> None:
        self.corpus, self.cache = folder / "corpus.jsonl.xz", cache / f"search-{folder.name}"
        self.cache.mkdir(parents=True, exist_ok=True)
        with xopen(self.corpus) as lines:
            records = list(map(json.loads, lines))
        self.texts = [" ".join(record["text"].split()) for record in records]
        numbers = {record["_id"]: number for number, record in enumerate(records)}
        grades = defaultdict(dict)
        for query, document, grade in map(
            str.split, (folder / "qrels.tsv").read_text().splitlines()
        ):
            if int(grade) > 0:
                grades[query][numbers.get(document, document)] = int(grade)
        queries = [line.split("\t") for line in (folder / "queries.tsv").read_text().splitlines()]
        self.queries = [text for name, text in queries if name in grades]
        self.grades = [grades[name] for name, _ in queries if name in grades]
        self.documents = self.saved("documents", self.texts)

    def saved(self, name: str, lines) -> Path:
        (self.cache / f"{name}.txt").write_text("".join(f"{line}\n" for line in lines))
        return self.cache / f"{name}.txt"

    def rules(self, name: str, thesaurus, format: str = "solr") -> Path:
        """All of a thesaurus's files in one, as an engine that is given them all reads them."""
        files = spembed.write_thesaurus(thesaurus, self.cache / f"{name}-part.txt", format)
        return self.saved(name, (rule for file in files for rule in file.read_text().splitlines()))

    def rankings(self, runs) -> list[list[list[int]]]:
        files = self.documents, self.saved("queries", self.queries)
        command = ["java", "-cp", ":".join(JARS), SEARCH, "english", *files, *runs]
        lines = subprocess.check_output(command, text=True).split("\n")[:-1]
        ranked, size = [list(map(int, line.split())) for line in lines], len(self.queries)
        return [ranked[at : at + size] for at in range(0, len(ranked), size)]

    def scores(self, rankings) -> np.ndarray:
        """Each query's average precision, and its nDCG@10."""
        found, discounts = [], 1 / np.log2(np.arange(2, 12))
        for ranking, grades in zip(rankings, self.grades, strict=True):
            gains = np.array([grades.get(document, 0) for document in ranking] + [0] * 10)
            hits = np.flatnonzero(gains) + 1
            ideal = sorted([*grades.values(), *[0] * 10], reverse=True)[:10]
            precision = (np.arange(1, len(hits) + 1) / hits).sum() / len(grades)
            found.append((precision, gains[:10] @ discounts / (ideal @ discounts)))
        return np.array(found).T

    def feedback(self, rankings) -> Path:
        """The weightiest words of the best documents, with half the weight of the query."""
        bags = [Counter(peers.WORD.findall(text.lower())) for text in self.texts]
        spread, lines = Counter(word for bag in bags for word in bag), []
        for query, ranking in zip(self.queries, rankings, strict=True):
            weights = Counter()
            for bag in (bags[document] for document in ranking[:FEEDBACK_DOCUMENTS]):
                size = bag.total()
                weights.update(
                    {w: n / size * np.log(len(bags) / spread[w]) for w, n in bag.items()}
                )
            best = dict(weights.most_common(FEEDBACK_WORDS))
            scale = 0.5 * len(query.split()) / max(sum(best.values()), 1e-9)
            lines.append(" ".join(f"{word} {weight * scale:.3f}" for word, weight in best.items()))
        return self.saved("feedback", lines)


def changes(scores: np.ndarray, plain: np.ndarray) -> list[str]:
    probabilities = np.nan_to_num(ttest_rel(scores, plain, axis=1).pvalue, nan=1)
    gains = (scores - plain).mean(axis=1)
    return [f"{gain:+.3f} (p = {p:.3f})" for gain, p in zip(gains, probabilities, strict=True)]


def peer_runs(collection: Collection, plain) -> dict[str, str]:
    skip_gram = spembed.load(peers.word2vec("skip-gram", [collection.documents], collection.cache))
    synonyms, known = (
        read_wordnet().synonyms,
        set(peers.WORD.findall(" ".join(collection.texts).lower())),
    )
    listed = {
        word: [Entry(other, 1, kind="synonym") for other in sorted(synonyms[word] & known)[:5]]
        for word in known & synonyms.keys()
    }
    neighbours = skip_gram.thesaurus(kinds="related")
    return {
        "pseudo-relevance feedback": f"added={collection.feedback(plain)}",
        "skip-gram's neighbours": f"solr={collection.rules('skip-gram', neighbours)}",
        "WordNet": f"solr={collection.rules('wordnet', listed)}",
    }


def measured(folder: Path, cache: Path, *, pretrained: bool) -> dict[str, list[str]]:
    collection = Collection(folder, cache)
    workspace = spembed.Workspace(collection.cache / "workspace")
    model = workspace.build(collection.corpus, pretrained=pretrained)
    expansions = model.thesaurus(search=True)
    (plain,) = collection.rankings(["plain"])
    clause = collection.rules("clause", expansions, "elasticsearch")
    runs = {
        "`--search`, Solr": f"weighted={collection.rules('search', expansions)}",
        "`--search`, Elasticsearch": f"clause={clause}",
        "the default file": f"solr={collection.rules('default', model.thesaurus())}",
        **(peer_runs(collection, plain) if not pretrained else {}),
    }
    base, found = (
        collection.scores(plain),
        map(collection.scores, collection.rankings(runs.values())),
    )
    rows = {name: changes(scores, base) for name, scores in zip(runs, found, strict=True)}
    return {"BM25": [f"{value:.3f}" for value in base.mean(axis=1)]} | rows


def main() -> None:
    arguments = parser(__doc__, corpus=False)
    arguments.add_argument("collections", nargs="+", type=Path)
    arguments.add_argument("--pretrained", action="store_true", help="build so, without peers")
    given = arguments.parse_args()
    tables = [
        measured(folder, given.cache, pretrained=given.pretrained) for folder in given.collections
    ]
    header = [
        f"{folder.name}: {what}" for folder in given.collections for what in ("MAP", "nDCG@10")
    ]
    rows = ([name, *(cell for table in tables for cell in table[name])] for name in tables[0])
    print_table("Search", ["", *header], rows)


if __name__ == "__main__":
    main()
