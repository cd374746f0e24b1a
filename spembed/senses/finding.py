"""Find a word's uses in a workspace's corpus, inflected ones too."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from spembed.arrays import Array
from spembed.counting.lemmas.dictionary import is_known, lemmatizer
from spembed.counting.lemmas.pooling import POOLED_TYPES
from spembed.errors import SpembedError, shown
from spembed.patterns.languages import Language
from spembed.runner import Runner
from spembed.senses.describing import Grouping
from spembed.senses.uses import Use
from spembed.text.fields.subcorpora import Fields, Where
from spembed.text.quotes import Quoter
from spembed.text.stream import TokenStream
from spembed.text.tokens.normaliser import Tokenization
from spembed.text.tokens.tokenizer import tokenize
from spembed.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class Uses:
    """Where a word stands. Sentences are fetched only when they are wanted."""

    word: str
    language: Language
    positions: Array
    quoter: Quoter
    tokenization: Tokenization

    def __len__(self) -> int:
        return len(self.positions)

    def within(self, where: Where) -> "Uses":
        """Return the uses in the documents that meet some conditions."""
        if (chosen := Fields(self.quoter).select(where)) is None:
            return self
        if not (is_kept := chosen[self.quoter.documents_at(self.positions)]).any():
            raise SpembedError(
                f"{shown(self.word)} does not occur in those documents. Give a wider --where."
            )
        return replace(self, positions=self.positions[is_kept])

    def grouping(self, by: str, chosen: Array) -> Grouping:
        documents = self.quoter.documents_at(self.positions[chosen])
        values, codes = Fields(self.quoter).groups(by, np.unique(documents))
        return Grouping(values, codes[documents], documents)

    def fetch(self, chosen: Array) -> Iterator[Use]:
        for position in self.positions[chosen].tolist():
            quote = self.quoter.quote(position)
            text, start, end = quote.text, quote.start, quote.end
            yield Use(text[:start], text[start:end], text[end:], quote.file, quote.line)


def single_word(word: str) -> str:
    tokens = tokenize(word)
    if len(tokens) != 1 or not any(map(str.isalpha, tokens[0])):
        raise SpembedError(f"{shown(word)} is not a single word. Give one, such as bass.")
    return tokens[0]


def regular_forms(word: str, language: Language) -> list[str]:
    """Return the word, and the regular inflections of it that the dictionary does not know."""
    endings = (
        (added, dropped) for added, dropped in language.pairs("endings") if word.endswith(dropped)
    )
    forms = (word.removesuffix(dropped) + added for added, dropped in endings)
    return [word, *(form for form in forms if "'" in form or not is_known(form, language.code))]


def _forms(word: str, vocabulary: Vocabulary, language: Language) -> Array:
    """The types of the word's regular forms, and those that have it as their lemma."""
    own = vocabulary.find_any_case(regular_forms(word, language)).ravel()
    lemmatize = lemmatizer(language.code)
    if lemmatize is None:
        return own[own >= 0]
    ids = vocabulary.word_ids
    # A rare form is irregular so seldom that only those with the word's start are worth asking.
    stem = word[: max(2, len(word) - 3)]
    asked = [
        i
        for i, name in enumerate(vocabulary.names(ids))
        if i < POOLED_TYPES // 4 or name.lower().startswith(stem)
    ]
    lemmas = map(lemmatize, vocabulary.commonest_spellings(ids[asked]))
    return np.union1d(own[own >= 0], ids[asked][[lemma.lower() == word for lemma in lemmas]])


def _positions(stream: TokenStream, is_form: Array, shard: int) -> Array:
    span = stream.read(shard, is_form)
    return span.positions(span.start + np.flatnonzero(span.tokens[span.start : span.stop]))


def find_uses(word: str, vocabulary: Vocabulary, language: Language, runner: Runner) -> Uses:
    folded = single_word(word)
    forms = _forms(folded, vocabulary, language)
    if not len(forms):
        raise SpembedError(
            f"{shown(word)} does not occur in these {vocabulary.totals[0]:,} words, in any form. "
            "Check its spelling, or give text that uses it."
        )
    is_form = np.zeros(len(vocabulary.counts), np.int32)
    is_form[forms] = 1
    stream = TokenStream.open(vocabulary)
    found = stream.scan(partial(_positions, stream, is_form), "Finding uses", runner)
    return Uses(
        folded,
        language,
        np.concatenate(list(found)),
        Quoter(vocabulary.corpus),
        vocabulary.tokenization,
    )
