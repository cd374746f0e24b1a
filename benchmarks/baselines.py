"""The paper's baselines that gensim lacks: GloVe, NNSE and dependency skip-gram.

GloVe needs R with rsparse, and the dependency contexts need spaCy's en_core_web_sm.
"""

import os
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numba
import numpy as np
from peers import DIMENSIONS, EPOCHS, LEAST_COUNT, cached, plain_words
from scipy import sparse

LEAST_CONTEXT_COUNT = 20
NEGATIVES = 5


def token_ids(files: Sequence[Path], cache: Path, gap: int) -> tuple[list[str], np.ndarray]:
    """The words, commonest first, and their ids in order, with `gap` times -1 after each line."""
    lines = plain_words(files, cache).read_text("utf-8").split("\n")
    counts = Counter(word for line in lines for word in line.split())
    words = [word for word, count in counts.most_common() if count >= LEAST_COUNT]
    row = {word: number for number, word in enumerate(words)}
    ids = (row.get(word, -1) for line in lines for word in [*line.split(), *[""] * gap])
    return words, np.fromiter(ids, np.int32)


def neighbour_counts(ids: np.ndarray, weights: Sequence[float]) -> sparse.csr_array:
    """Symmetric counts, in which two words `d` apart weigh weights[d - 1]."""
    size = int(ids.max()) + 1
    total = sparse.csr_array((size, size), dtype=np.float32)
    for distance, weight in enumerate(weights, 1):
        left, right = ids[:-distance], ids[distance:]
        kept = (left >= 0) & (right >= 0)
        values = np.full(kept.sum(), weight, np.float32)
        total += sparse.csr_array((values, (left[kept], right[kept])), shape=total.shape)
    return total + total.T


def glove(files: Sequence[Path], cache: Path, rscript: str) -> Path:
    def fit():
        words, ids = token_ids(files, cache, 10)
        counts = sparse.triu(neighbour_counts(ids, 1 / np.arange(1, 11)), format="coo")
        # Pairs that count less than 1 would take four fifths of the time.
        order = np.random.default_rng(0).permutation(np.flatnonzero(counts.data >= 1))
        with tempfile.TemporaryDirectory(dir=cache) as folder:
            counts.row[order].astype(np.int32).tofile(Path(folder, "rows"))
            counts.col[order].astype(np.int32).tofile(Path(folder, "columns"))
            counts.data[order].astype(np.float32).tofile(Path(folder, "values"))
            script, threads = Path(__file__).with_name("glove.R"), len(os.sched_getaffinity(0))
            command = [rscript, script, folder, str(len(words)), str(threads)]
            subprocess.run(command, check=True, stdout=sys.stderr)
            return words, np.fromfile(Path(folder, "vectors"), np.float32).reshape(len(words), -1)

    return cached("glove", files, cache, fit)


def nnse(files: Sequence[Path], cache: Path) -> Path:
    """Non-negative sparse codes of the SVD of window PPMI (Murphy and others, 2012)."""
    from sklearn.decomposition import MiniBatchDictionaryLearning, TruncatedSVD
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.preprocessing import normalize

    def fit():
        words, ids = token_ids(files, cache, 2)
        counts = neighbour_counts(ids, [1, 1]).tocoo()
        sums = counts.sum(axis=1)
        ratios = counts.data * sums.sum() / sums[counts.row] / sums[counts.col]
        counts.data = np.log(np.maximum(ratios, 1))
        reduced = normalize(TruncatedSVD(600, n_iter=3, random_state=0).fit_transform(counts))
        coder = MiniBatchDictionaryLearning(
            DIMENSIONS,
            alpha=0.02,
            max_iter=3,
            fit_algorithm="cd",
            transform_algorithm="lasso_cd",
            positive_code=True,
            random_state=0,
        )
        # Its tolerance is below float32's precision, so it would warn for nearly every word.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return words, coder.fit_transform(reduced)

    return cached("nnse", files, cache, fit)


def dependency_pairs(files: Sequence[Path], parser: str):
    """Each word with its head and its dependants, prepositions collapsed (Levy and Goldberg)."""
    import spacy

    pipeline = spacy.load(parser, enable=["tok2vec", "parser"])
    lines = (line for file in files for line in file.read_text("utf-8").split("\n"))
    for document in pipeline.pipe(lines, batch_size=64):
        for token in document:
            head, label = token.head, token.dep_
            if label == "pobj" and head.dep_ == "prep":
                head, label = head.head, f"prep_{head.lower_}"
            if label not in ("ROOT", "punct", "prep"):
                yield head.lower_, f"{token.lower_}/{label}"
                yield token.lower_, f"{head.lower_}/{label}-1"


@numba.njit(fastmath=True)
def train_epoch(pairs, noise, words, contexts, first_rate, last_rate):
    for step in range(len(pairs)):
        rate = first_rate + (last_rate - first_rate) * step / len(pairs)
        word, change = words[pairs[step, 0]], np.zeros(words.shape[1], np.float32)
        for draw in range(1 + NEGATIVES):
            context = contexts[noise[np.random.randint(len(noise))] if draw else pairs[step, 1]]
            dot = np.float32(0)
            for at in range(len(word)):
                dot += word[at] * context[at]
            error = np.float32(rate * ((draw == 0) - 1 / (1 + np.exp(-min(max(dot, -9), 9)))))
            for at in range(len(word)):
                change[at] += error * context[at]
                context[at] += error * word[at]
        word += change


def dependency_skip_gram(files: Sequence[Path], cache: Path, parser: str) -> Path:
    def fit():
        words, contexts, random = {}, {}, np.random.default_rng(0)
        numbered = (
            (words.setdefault(word, len(words)), contexts.setdefault(context, len(contexts)))
            for word, context in dependency_pairs(files, parser)
        )
        pairs = np.fromiter(numbered, np.dtype((np.int32, 2)))
        word_counts, context_counts = np.bincount(pairs[:, 0]), np.bincount(pairs[:, 1])
        pairs = pairs[context_counts[pairs[:, 1]] >= LEAST_CONTEXT_COUNT]
        pairs[:, 1] = np.unique(pairs[:, 1], return_inverse=True)[1]
        weights = np.bincount(pairs[:, 1]) ** 0.75
        noise = random.choice(len(weights), 10_000_000, p=weights / weights.sum()).astype(np.int32)
        vectors = (random.random((len(words), DIMENSIONS), np.float32) - 0.5) / DIMENSIONS
        outputs = np.zeros((len(weights), DIMENSIONS), np.float32)
        keep = np.sqrt(1e-4 * len(pairs) / word_counts)[pairs[:, 0]]
        rates = np.linspace(0.05, 0.0001, EPOCHS + 1)
        for epoch in range(EPOCHS):
            drawn = pairs[random.permutation(np.flatnonzero(random.random(len(pairs)) < keep))]
            train_epoch(drawn, noise, vectors, outputs, *rates[epoch : epoch + 2])
        names = list(words)
        kept = [row for row in np.flatnonzero(word_counts >= LEAST_COUNT) if names[row].strip()]
        return [names[row] for row in kept], vectors[kept]

    return cached("dependency", files, cache, fit)
