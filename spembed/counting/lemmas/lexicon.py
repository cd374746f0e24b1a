"""The rows of a model: which words get a vector, and which forms are pooled under each."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from spembed.arrays import Array
from spembed.counting.lemmas.lemma_map import POOLED_TYPES, LemmaMap
from spembed.errors import SpembedError
from spembed.numeric.hashing import word_hashes
from spembed.options import MAX_ROWS
from spembed.storage.folders import Folder
from spembed.text.multiword import Text
from spembed.text.tokens.identifiers import is_identifier
from spembed.text.tokens.normaliser import headword


@dataclass(frozen=True)
class Lexicon:
    words: list[str]
    counts: Array
    row_of_type: Array
    forms: list[str]
    form_rows: Array
    form_counts: Array

    @cached_property
    def hashes(self) -> Array:
        return word_hashes(self.words)

    def save(self, folder: Folder) -> None:
        for name in self.__dataclass_fields__:
            value = getattr(self, name)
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


def build_lexicon(
    text: Text, lemma_map: LemmaMap, min_count: int, max_words: int | None, keep_identifiers: bool
) -> Lexicon:
    vocabulary = text.vocabulary
    ids = vocabulary.word_ids
    wanted = text.counts[ids] >= min_count
    wanted[: POOLED_TYPES if lemma_map.lemmas else 1] = True
    ids = ids[wanted]
    forms = vocabulary.names(ids)
    lemmas = [headword(lemma_map.lemmas.get(form, form)) for form in forms]
    forms = list(map(headword, forms))
    first_merged = len(vocabulary.counts)
    ids = np.concatenate([ids, first_merged + np.arange(len(text.merged))])
    forms, lemmas = [*forms, *text.merged], [*lemmas, *text.merged]

    if not keep_identifiers:
        is_term = (ids >= first_merged) & (ids < first_merged + text.terms)
        is_word = is_term | ~np.fromiter(map(is_identifier, forms), bool, len(forms))
        ids, forms, lemmas = ids[is_word], *(list(compress(x, is_word)) for x in (forms, lemmas))

    numbered: dict[str, int] = {}
    lemma_ids = np.array([numbered.setdefault(lemma, len(numbered)) for lemma in lemmas], int)
    counts = np.zeros(len(numbered), np.int64)
    np.add.at(counts, lemma_ids, text.counts[ids])
    order = np.argsort(-counts, kind="stable")
    # Terms stand beside the cap on words, so that neither crowds out the other.
    is_term = np.isin(order, lemma_ids[(ids >= first_merged) & (ids < first_merged + text.terms)])
    is_within = np.cumsum(~is_term) <= (max_words or MAX_ROWS - text.terms)
    kept = (counts[order] >= min_count) & (is_term | is_within)
    if not kept.any():
        most = int(counts.max(initial=0))
        raise SpembedError(
            f"--min-count {min_count} keeps no words: the commonest word's count is {most}. "
            f"Lower --min-count to {max(most, 1)} or less, or supply more text."
        )
    order = order[kept]
    row_of_lemma = np.full(len(numbered), -1, np.int32)
    row_of_lemma[order] = np.arange(len(order))
    rows = row_of_lemma[lemma_ids]
    row_of_type = np.full(len(text.counts), -1, np.int32)
    row_of_type[ids] = rows

    names = list(numbered)
    pooled = [i for i in np.flatnonzero(rows >= 0).tolist() if forms[i] != lemmas[i]]
    aliases = {
        alias: row_of_lemma[numbered[head]]
        for alias, head in lemma_map.aliases.items()
        if head in numbered and row_of_lemma[numbered[head]] >= 0
    }
    return Lexicon(
        [names[lemma] for lemma in order.tolist()],
        counts[order],
        row_of_type,
        [*(forms[i] for i in pooled), *aliases],
        np.append(rows[pooled], list(aliases.values())).astype(np.int32),
        np.pad(text.counts[ids[pooled]], (0, len(aliases))),
    )
