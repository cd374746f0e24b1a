"""The table of a model's text encoder, made from what the model has saved."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.linalg import polar

from spembed.arrays import Array, inverse, unit_rows
from spembed.components import Component
from spembed.declaring import check_number
from spembed.model.model import Model
from spembed.numeric import products
from spembed.numeric.hashing import random_signs, word_hashes
from spembed.numeric.regression import ridge_weights
from spembed.numeric.saving import load_numbers, load_sparse
from spembed.numeric.svd import project
from spembed.options import MAX_DIMENSIONS
from spembed.patterns.languages import UNKNOWN, Language, load_language
from spembed.progress import log
from spembed.runner import Runner, single_threaded_blas
from spembed.sentences.encoder import TextEncoder
from spembed.sentences.marking import CLOSE, OPEN, Marker
from spembed.sentences.tokens import Tokens

MOST_DIMENSIONS, SPARSE_DIMENSIONS = 512, 300
# A word with this share of the corpus weighs half (Arora, Liang and Ma, 2017).
HALF_WEIGHT = 1e-3
_FITTED_WORDS = 8000


def word_weights(shares: Array) -> Array:
    return (HALF_WEIGHT / (HALF_WEIGHT + shares)).astype(np.float32)


def _own_directions(names: list[str], width: int) -> Array:
    return random_signs(word_hashes(names), width) / np.float32(width**0.5)


def _saved(model: Model, name: str) -> Array | None:
    has = model.saved and model.saved.files.has(name)
    return load_numbers(model.saved.files, name, (None, None)) if model.saved and has else None


def _language_of(model: Model) -> Language:
    """Return the model's language, with the negation that it was built with."""
    record = model.saved and model.saved.record
    language = load_language(record.language if record else UNKNOWN)
    if record and record.negation and record.negation.get("negators"):
        return replace(language, directives=language.directives | record.negation)
    return load_language("en") if language.code == UNKNOWN else language


def _shares(model: Model, size: int) -> Array:
    """Return each word's share of the corpus. A vector file's follow Zipf's law."""
    if model.saved is None:
        return 0.1 / np.arange(2, size + 2)
    counts = np.pad(model.counts, (0, size - len(model.words)), constant_values=1)
    return np.maximum(counts, 1) / max(model.saved.record.corpus.words, 1 / HALF_WEIGHT)


def _forms_of(model: Model) -> Iterator[tuple[str, int]]:
    """Yield each inflected form with its row, and each term with one of its words inflected."""
    inflections = defaultdict(list)
    for form, row in zip(model.forms[0], model.forms[1].tolist(), strict=True):
        inflections[row].append(form)
        yield form, row
    for row, term in enumerate(model.words):
        words = term.split(" ")
        for at, word in enumerate(words if len(words) > 1 else ()):
            head = model.lookup.find(word)
            for form in () if head is None else (model.words[head], *inflections[head]):
                yield " ".join([*words[:at], form, *words[at + 1 :]]), row


class TableRecipe(Component):
    """The length of each part of a row, beside a word's own vector at length 1."""

    # A word's topic, a direction of its own, and the teacher's vector.
    topic: float = 1.0
    own: float = 0.5
    teacher: float = 1.3
    # The directions along which opposites differ grow by this share.
    polarity: float = 0.6
    ridge: float = 0.5
    # An opposite of this probability is half trusted. A negating prefix counts as the second.
    half_trusted: float = 0.05
    prefixed: float = 0.3
    # A term, or a word of several characters, adds so much of each of its parts.
    parts: float = 0.2
    # A piece of six letters has so much of its words' mean, and of a direction of its own.
    piece: float = 1.4
    own_piece: float = 1.8

    def _meanings(self, model: Model, rows: Array, weights: Array, runner: Runner) -> Array:
        """Return the words' centred vectors with their topics and the teacher's vectors added.

        `weights` is scaled in place by what the teacher has learnt of each word's weight.
        """
        size, fitted = len(rows), slice(_FITTED_WORDS)
        mass = (weights * _shares(model, len(weights)))[:size]
        rows = unit_rows(rows - (mass @ rows / mass.sum()).astype(np.float32) * (size > 2))
        if (topics := _saved(model, "topics")) is not None:
            # They are turned toward the vectors, and so hold as still as those do.
            topics = topics - (mass @ topics / mass.sum()).astype(np.float32)
            turn = polar(products.inner(topics[fitted], rows[fitted], runner))[0]
            rows += products.matmul(topics, (self.topic * turn).astype(np.float32), runner)
        if (taught := _saved(model, "teacher")) is None:
            return rows
        lengths = np.linalg.norm(taught, axis=1)
        weights *= lengths / max(np.median(lengths[fitted]), 1e-9)
        taught = unit_rows(taught.copy())
        to_ours = ridge_weights(taught[:size][fitted], rows[fitted], 0.1, runner)
        rows = np.vstack([rows, taught[size:] @ to_ours])
        axes = np.arange(taught.shape[1], dtype=np.uint64)
        turn = polar(random_signs(axes, rows.shape[1]))[0]
        rows += self.teacher * products.matmul(taught, turn, runner, unit=True)
        return rows / np.float32(np.hypot(1, self.teacher))

    def _opposites(self, model: Model, tokens: Tokens) -> tuple[sparse.csr_array, Array]:
        """Return the weights that average each common word's opposites, and the best's score."""
        pairs, size = np.array(tokens.prefixed, int).reshape(-1, 2), len(tokens.spelt)
        graph = sparse.csr_array((np.full(len(pairs), self.prefixed), tuple(pairs.T)), (size, size))
        graph = graph.maximum(graph.T)
        if model.saved and model.has_relation("opposites"):
            ranked = load_sparse(model.saved.files, "opposites", *[len(model.words)] * 2).copy()
            ranked.resize((size, size))
            graph = graph.maximum(ranked * (ranked >= self.half_trusted))
        graph = graph.tocsr()[: tokens.negatable].astype(np.float32)
        squares = graph.power(2)
        means = sparse.diags_array(inverse(squares.sum(axis=1))) @ squares
        return means.tocsr(), graph.max(axis=1).toarray()[:, None]

    def table(self, model: Model, rows: Array, tokens: Tokens, runner: Runner) -> Array:
        """Return a row for each word, each negated word and each piece, and one of zeros."""
        weights, common = word_weights(_shares(model, len(tokens.spelt))), slice(tokens.negatable)
        meanings, width = self._meanings(model, rows, weights, runner), rows.shape[1]
        means, best = self._opposites(model, tokens)
        opposed, roots = np.flatnonzero(best), np.sqrt(best[best > 0])[:, None]
        # A regression from a word to what parts it from its opposite reaches the words without one.
        polarity = np.zeros((width, width), np.float32)
        if len(opposed):
            gaps = meanings[opposed] - means[opposed] @ meanings
            polarity = ridge_weights(meanings[opposed] * roots, gaps * roots, self.ridge, runner)
        usual = np.linalg.norm(meanings[common])
        meanings += self.polarity * products.matmul(meanings, polarity, runner)
        meanings *= usual / (np.linalg.norm(meanings[common]) + 1e-9)
        words = meanings + self.own * _own_directions(tokens.spelt, width)
        # Where the model knows few opposites, a negated word leaves its own direction instead.
        known = len(opposed) / (len(opposed) + width / 10)
        guesses = words[common] - products.matmul(meanings[common], polarity, runner)
        guesses -= (2 - 2 * known) * (words[common] - meanings[common])
        trust = best / (best + self.half_trusted)
        negations = unit_rows(trust * (means @ words) + (1 - trust) * guesses)
        negations *= (np.linalg.norm(words[common], axis=1) * weights[common])[:, None]
        pieces = tokens.piece_words @ words
        words *= weights[:, None]
        parts = self.parts * tokens.parts()
        words, negations = words + parts @ words, negations + parts[common, common] @ negations
        letters = np.array([[len(piece.strip(OPEN + CLOSE))] for piece in tokens.pieces])
        # The less its words have in common, the more a piece stands only for its own letters.
        vagueness = 1 - np.minimum(np.linalg.norm(pieces, axis=1, keepdims=True), 1)
        pieces *= self.piece
        pieces += self.own_piece * vagueness * _own_directions(tokens.pieces, width)
        pieces *= np.sqrt(letters / 6, dtype=np.float32)
        return np.vstack([words, negations, pieces, np.zeros((1, width))], dtype=np.float32)


_USUAL = TableRecipe()


def _advise(model: Model, language: Language) -> None:
    if model.saved and not model.saved.files.has("topics"):
        log.info(
            "%s is sparse or from an earlier release, so its texts' vectors lack the words' "
            "topics. A new build with the default recipe adds them, and --pretrained a teacher.",
            model.name,
        )
    if not language.listed("negators"):
        log.info("No negators are known for %s, so negation is not marked.", language.name)


def encoder_of(
    model: Model, dim: int | None, runner: Runner, recipe: TableRecipe = _USUAL
) -> TextEncoder:
    """Return a model's text encoder, with at most `dim` dimensions."""
    dim = None if dim is None else check_number("dim", dim, 1, MAX_DIMENSIONS, whole=True)
    language = _language_of(model)
    _advise(model, language)
    has_more = model.saved and model.saved.files.has("teacher_words")
    more = model.saved.files.load_strings("teacher_words") if model.saved and has_more else []
    words, pooled = [*model.words, *more], list(_forms_of(model))
    prefixes = [one for one in language.listed("plain-negations") if "=" not in one]
    tokens = Tokens(Marker.of(language), words, _shares(model, len(words)), pooled, prefixes)
    usual = SPARSE_DIMENSIONS if model.space.axes_are_words else MOST_DIMENSIONS
    with single_threaded_blas():
        rows = project(model.space, min(dim or usual, MOST_DIMENSIONS), runner).base
        table = recipe.table(model, rows, tokens, runner)
    if not model.has_prior:
        return TextEncoder(tokens, table)
    from spembed.sentences.guessing import PriorGuesser  # It loads scikit-learn.

    return TextEncoder(tokens, table, PriorGuesser(model, table))
