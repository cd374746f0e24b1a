"""Word vectors whose sums imitate a sentence encoder on the corpus's own sentences."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from spembed.arrays import Array, slices, unit_rows
from spembed.components import Component
from spembed.counting.lemmas.dictionary import is_known, lemmatizer
from spembed.counting.stages import CountStages
from spembed.model.priors.kinds import open_encoder
from spembed.numeric.saving import save_halved
from spembed.numeric.spaces import unit_sparse_rows
from spembed.runner import Runner
from spembed.sentences.marking import Marker
from spembed.sentences.table import word_weights
from spembed.sentences.tokens import Tokens
from spembed.storage.answers import AnswerCache
from spembed.storage.folders import Folder
from spembed.text.samples import sentence_samples
from spembed.text.tokens.segmenters import HAN_RUN


class Teacher(Component):
    """The encoder `source` reads each word alone, and so many `sentences`."""

    name = "teacher"
    source: str = ""
    sentences: int = 15_000
    # So many words that the teacher knows whole, and the model lacks, get a vector too.
    more_words: int = 15_000
    # How firmly a word stays at its own vector, and the steps of conjugate gradients.
    ridge: float = 2.0
    steps: int = 6

    def _more_words(self, offered: list[str], counts: CountStages) -> list[str]:
        words, code = counts.pattern_counts.words, counts.language.code
        known, letters = {*words, *counts.forms()[0]}, "".join(set("".join(words[:1000])))
        is_spelt = re.compile(f"[{re.escape(letters)}]{{3,}}").fullmatch
        if code == "zh":
            return [w for w in offered if HAN_RUN.fullmatch(w) and w not in known][
                : self.more_words
            ]
        new = [word for word in offered if word.isalpha() and is_spelt(word) and word not in known]
        if code != "en" and lemmatizer(code):  # A multilingual encoder has other languages' too.
            new = [word for word in new if is_known(word, code)]
        return new[: self.more_words]

    def _fitted(
        self, bags: sparse.csr_array, alone: Array, targets: Array, runner: Runner
    ) -> Array:
        """Return the ridge regression from bags of words to targets, shrunk toward `alone`."""
        sums, transposed = bags @ alone, bags.T.tocsr()
        scale = np.float32(np.vdot(sums, targets) / max(np.vdot(sums, sums), 1e-9))
        if scale <= 0:
            return alone
        diagonal = ((bags * bags).sum(axis=0) + self.ridge).astype(np.float32)[:, None]

        def moves(axes: slice) -> Array:
            errors = transposed @ (targets[:, axes] / scale - sums[:, axes])

            def operator(apply: Callable[[Array], Array]) -> LinearOperator:
                return LinearOperator(
                    (errors.size,) * 2,
                    lambda flat: apply(flat.reshape(errors.shape)),
                    dtype=np.float32,
                )

            normal = operator(
                lambda rows: transposed @ (bags @ rows) + np.float32(self.ridge) * rows
            )
            scaling = operator(lambda rows: rows / diagonal)
            return cg(normal, errors.ravel(), maxiter=self.steps, M=scaling)[0].reshape(
                errors.shape
            )

        return alone + np.hstack(list(runner.map(moves, slices(alone.shape[1], 48))))

    def save(self, out: Folder, counts: CountStages) -> None:
        """Save a vector for each word of the model, and for some more. None holds a sentence."""
        encoder, runner = open_encoder(self.source, counts.runner), counts.runner
        cache = AnswerCache(counts.reading.held.path, encoder.answers_key)
        more = self._more_words(encoder.whole_words(), counts)
        words, (forms, lemmas, _) = [*counts.spellings, *more], counts.forms()
        sentences = sentence_samples(counts.vocabulary.corpus, self.sentences, runner)
        answers = cache.answers([*words, *sentences], encoder.batches)[:, :-1].astype(np.float32)
        alone, targets = np.split(answers, [len(words)])
        shares = np.pad(counts.row_counts, (0, len(more)), constant_values=1) / counts.size
        weights, is_spelt = word_weights(shares), alone.any(axis=1, keepdims=True)
        alone -= is_spelt * np.average(alone, 0, weights * shares).astype(np.float32)
        # The encoder hardly notices negation, so it teaches only the words as they are.
        marker = replace(Marker.of(counts.language), negators=())
        tokens = Tokens(marker, words, shares, list(zip(forms, lemmas.tolist(), strict=True)))
        rows, ends = tokens.rows_in(sentences)
        values = np.append(weights, np.float32(0))[np.minimum(rows, len(words))]
        arrays = values, np.minimum(rows, len(words) - 1), np.append(0, ends)
        bags = sparse.csr_array(arrays, shape=(len(sentences), len(words)))
        bags.sum_duplicates()
        targets = unit_rows(targets - targets.sum(axis=0) / max(len(targets), 1))
        taught = self._fitted(unit_sparse_rows(bags), unit_rows(alone), targets, runner)
        save_halved(out, "teacher", taught, runner)
        out.save_strings("teacher_words", more)
