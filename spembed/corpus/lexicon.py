"""The rows of a model: which words get a vector, and which forms are pooled under each."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from spembed.arrays import Array
from spembed.corpus.multiword import Text
from spembed.errors import SpembedError
from spembed.files.storage import Folder
from spembed.options import MAX_ROWS

# Forms below --min-count are pooled too if they are among this many commonest types.
POOLED_TYPES = 120_000
# `building` keeps its own row, because `buildings` is common beside it; `saw` joins `see`.
OWN_LEMMA_SHARE = 0.1


def lemmatizer(language: str | None) -> Callable[[str], str] | None:
    """simplemma for a language, or None if it lacks that language."""
    import simplemma

    if language is None:
        return None
    engine = simplemma.Lemmatizer(cache_max_size=0)
    try:
        engine.lemmatize("a", language)
    except ValueError:
        return None
    return lambda word: engine.lemmatize(word, language)


@dataclass(frozen=True)
class Lexicon:
    words: list[str]
    counts: Array
    row_of_type: Array
    forms: list[str]
    form_rows: Array
    form_counts: Array

    def save(self, folder: Folder) -> None:
        for name, value in vars(self).items():
            (folder.save_strings if isinstance(value, list) else folder.save)(name, value)

    @classmethod
    def load(cls, folder: Folder, types: int) -> "Lexicon":
        words, forms = folder.load_strings("words"), folder.load_strings("forms")
        return cls(
            words,
            folder.array("counts", (np.int64,), (len(words),)),
            folder.indices("row_of_type", (types,), -1, len(words)),
            forms,
            folder.indices("form_rows", (len(forms),), 0, len(words)),
            folder.array("form_counts", (np.int64,), (len(forms),)),
        )


def _in_case_of(form: str, lemma: str, keep_case: bool) -> str:
    lemma = lemma.lower()
    if not lemma or lemma == form.lower() or " " in lemma:
        return form
    return lemma.capitalize() if keep_case and form[0].isupper() else lemma


def _settle(forms: list[str], lemmas: list[str], counts: list[int]) -> list[str]:
    """Make every lemma its own lemma, so that a word means one row as a query and as an answer."""
    lemma_of = {form: lemma for form, lemma in zip(forms, lemmas, strict=True) if form != lemma}
    inflected: Counter[str] = Counter()
    for form, lemma, count in zip(forms, lemmas, counts, strict=True):
        if form != lemma and lemma in lemma_of:
            inflected[lemma] += count
    for form, count in zip(forms, counts, strict=True):
        if form in inflected and inflected[form] >= OWN_LEMMA_SHARE * count:
            del lemma_of[form]

    def root(word: str) -> str:
        passed = []
        while word in lemma_of and word not in passed:
            passed.append(word)
            word = lemma_of[word]
        return min(passed[passed.index(word) :]) if word in passed else word

    return [root(form) if form in lemma_of else form for form in forms]


def build_lexicon(
    text: Text, lemmatize: Callable[[str], str] | None, min_count: int, max_words: int | None
) -> Lexicon:
    vocabulary = text.vocabulary
    ids = vocabulary.word_ids
    wanted = text.counts[ids] >= min_count
    wanted[: POOLED_TYPES if lemmatize else 1] = True
    ids = ids[wanted]
    forms = lemmas = vocabulary.names(ids)
    if lemmatize:
        found = map(lemmatize, vocabulary.commonest_spellings(ids))
        lemmas = [
            _in_case_of(*pair, vocabulary.keep_case) for pair in zip(forms, found, strict=True)
        ]
        lemmas = _settle(forms, lemmas, text.counts[ids].tolist())
    first_merged = len(vocabulary.counts)
    ids = np.concatenate([ids, first_merged + np.arange(len(text.merged))])
    forms, lemmas = [*forms, *text.merged], [*lemmas, *text.merged]

    numbered: dict[str, int] = {}
    lemma_ids = np.array([numbered.setdefault(lemma, len(numbered)) for lemma in lemmas], int)
    counts = np.zeros(len(numbered), np.int64)
    np.add.at(counts, lemma_ids, text.counts[ids])
    order = np.argsort(-counts, kind="stable")
    kept = (counts[order] >= min_count) & (np.arange(len(order)) < (max_words or MAX_ROWS))
    if not kept.any():
        most = int(counts.max(initial=0))
        raise SpembedError(
            f"--min-count {min_count} keeps no words: the commonest word's count is {most}. "
            f"Lower --min-count to {max(most, 1)} or less, or supply more text."
        )
    # The user's own terms are not crowded out by the cap on rows.
    is_term = np.isin(order, lemma_ids[(ids >= first_merged) & (ids < first_merged + text.terms)])
    order = order[kept | (is_term & (counts[order] >= min_count))]
    row_of_lemma = np.full(len(numbered), -1, np.int32)
    row_of_lemma[order] = np.arange(len(order))
    rows = row_of_lemma[lemma_ids]
    row_of_type = np.full(len(text.counts), -1, np.int32)
    row_of_type[ids] = rows

    names = list(numbered)
    pooled = [i for i in np.flatnonzero(rows >= 0).tolist() if forms[i] != lemmas[i]]
    return Lexicon(
        [names[lemma] for lemma in order.tolist()],
        counts[order],
        row_of_type,
        [forms[i] for i in pooled],
        rows[pooled],
        text.counts[ids[pooled]],
    )
