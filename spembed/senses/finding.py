"""Find a word's uses in a corpus, as `uses` counts them."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

import numpy as np

from spembed.analysis.indexed_text import Hits, IndexedText
from spembed.arrays import Array
from spembed.counting.corpus_stages import CorpusStages
from spembed.counting.lemmas.dictionary import Dictionary
from spembed.counting.word_stages import WordChoice, WordStages
from spembed.embedding.corpus import open_corpus
from spembed.errors import SpembedError, UnknownWordError, shown
from spembed.model.catalogue import find_model
from spembed.model.lookup import lookup_of
from spembed.model.model import Model, open_model
from spembed.model.token_tables import save_token_tables
from spembed.numeric.spaces import space_of
from spembed.options import Corpus, ReadOptions, RuntimeOptions
from spembed.patterns.languages import Language
from spembed.senses.describing import Grouping
from spembed.senses.uses import Use, uses_at
from spembed.storage import receipts
from spembed.storage.snapshot import Snapshot
from spembed.text.documents import FIELDS
from spembed.text.fields.subcorpora import Where
from spembed.text.tokens.tokenizer import tokenize


@dataclass(frozen=True)
class Uses:
    """Where a word stands. Sentences are fetched only when they are wanted."""

    text: IndexedText
    hits: Hits
    language: Language

    def __len__(self) -> int:
        return len(self.hits.positions)

    def grouping(self, by: str, chosen: Array) -> Grouping:
        documents = self.text.quoter.documents_at(self.hits.positions[chosen])
        values, codes = self.text.fields.groups(by, np.unique(documents))
        return Grouping(values, codes[documents], documents)

    def fetch(self, chosen: Array) -> Iterator[Use]:
        return uses_at(self.text, self.hits.positions[chosen], self.hits.length)


def _index_of(reading: CorpusStages, word: str) -> IndexedText:
    """Return the latest model's index if it has this text, or else one with a build's headwords."""
    vocabulary, workspace = reading.vocabulary, reading.held.path
    with suppress(SpembedError):
        text = IndexedText(open_model(find_model(workspace, None), workspace))
        is_same = text.files.load_record("corpus") == vocabulary.corpus.load_record("corpus")
        if is_same and np.array_equal(text.files.load(FIELDS), vocabulary.corpus.load(FIELDS)):
            return text
    choice = WordChoice(min_count=1, keep_boilerplate=True, keep_identifiers=True)
    lexicon, tables = WordStages(reading, choice).lexicon, reading.held.draft()
    save_token_tables(tables, vocabulary, lexicon.row_of_type)
    forms, rows = lexicon.forms, lexicon.form_rows.tolist()
    if word not in forms and word not in lexicon.words:  # The text may have only `basses`.
        is_form = Dictionary.of(reading.language).form_test(word)
        row = next((row for row, head in enumerate(lexicon.words) if is_form(head)), None)
        forms, rows = (forms, rows) if row is None else ([*forms, word], [*rows, row])
    lookup = lookup_of(lexicon.words, forms, rows, vocabulary, reading.language)
    model = Model(lexicon.words, space_of(np.empty((len(lexicon.words), 0))), lookup=lookup)
    return IndexedText(model, Snapshot(vocabulary.corpus.path, tables.path))


def find_uses(text: IndexedText, word: str, language: Language, where: Where = None) -> Uses:
    """Return a word's uses in the documents that meet some conditions. There must be one."""
    try:
        hits = text.find(word, text.fields.select(where))
    except UnknownWordError as error:
        raise SpembedError(
            f"{shown(word)} does not occur in these {text.document_sizes.sum():,} words, in any "
            "form. Check its spelling, or give text that uses it."
        ) from error
    if not len(hits.positions):
        raise SpembedError(
            f"{shown(word)} does not occur in those documents. Give a wider --where."
        )
    return Uses(text, hits, language)


@contextmanager
def uses_in(
    word: str,
    corpus: Corpus | None,
    runtime: RuntimeOptions,
    options: ReadOptions,
    where: Where = None,
) -> Iterator[Uses]:
    """Yield a word's uses in a corpus, which is read aside, or else in the workspace's own."""
    is_form = word.startswith('"') and word.endswith('"')
    tokens = tokenize(word.strip('"'))
    if len(tokens) != 1 or not any(map(str.isalpha, tokens[0])):
        raise SpembedError(f"{shown(word)} is not a single word. Give one, such as bass.")
    receipts.consult(runtime.path)
    with ExitStack() as stack:
        if corpus is None:
            options = ReadOptions(language=options.language)
        else:
            scratch = tempfile.TemporaryDirectory(prefix="spembed-", ignore_cleanup_errors=True)
            runtime = RuntimeOptions(stack.enter_context(scratch))
        reading = stack.enter_context(open_corpus(runtime, corpus, options))
        query = word if is_form else tokens[0]
        yield find_uses(_index_of(reading, tokens[0]), query, reading.language, where)
