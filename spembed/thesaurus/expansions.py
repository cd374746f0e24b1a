"""Words that share documents, which at a low weight help a query to find more."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from spembed.arrays import Array, unit_rows
from spembed.numeric.hashing import word_hashes
from spembed.numeric.nearest import nearest
from spembed.numeric.products import RowBlocks
from spembed.numeric.spaces import DenseSpace, unit_sparse_rows
from spembed.numeric.svd import SvdSettings, truncated_svd
from spembed.progress import log
from spembed.runner import Runner
from spembed.text.analysers import stems_of
from spembed.thesaurus.forms import Forms

ENOUGH_DOCUMENTS, PASSAGE_TOKENS, MOST_STEMS = 50, 60, 40_000
# So many shards are read, from all over the text: some 20 million words.
MOST_SHARDS = 8


@dataclass(frozen=True)
class ExpansionSettings:
    dimensions: int = 128
    singular_power: float = 0.5
    most: int = 15
    least_cosine: float = 0.4
    full_cosine: float = 0.7
    full_weight: float = 0.4
    least_documents: int = 3
    # Lucene gives a word and its expansions the rarity of the commonest among them.
    commoner: float = 1.5
    most_share: float = 0.25


def _sampled_tokens(forms: Forms) -> tuple[Array, Array]:
    """Return the forms of some shards, and then 0 and the token after each document.

    Few, long documents are cut into passages.
    """
    text, quoter = forms.text, forms.text.quoter
    shards = text.shards[:: -(-len(text.shards) // MOST_SHARDS)]
    tokens = [text.read(shard, forms.form_of) for shard in shards]
    lines = [quoter.lines(shard)[:, 0].astype(np.int64) for shard in shards]
    starts = np.cumsum([0, *map(len, tokens)])
    ends = np.concatenate([found + at + 1 for found, at in zip(lines, starts, strict=False)])
    places = [found + text.firsts[shard] for found, shard in zip(lines, shards, strict=True)]
    is_end = np.diff(quoter.documents_at(np.concatenate(places)), append=-1) != 0
    if len(quoter.documents) < ENOUGH_DOCUMENTS and len(ends) > 2 * len(quoter.documents):
        log.warning(
            "The text has no document boundaries, so --search took its lines for documents, with "
            "short ones joined into passages of about %d words. To give real ones, build from "
            "JSONL, CSV or Parquet records, or from a file for each document.",
            PASSAGE_TOKENS,
        )
        is_end |= np.diff(ends // PASSAGE_TOKENS, prepend=0) > 0
    return np.concatenate(tokens), np.unique([0, *ends[is_end], starts[-1]]).astype(np.int32)


def _by_stem(text: Forms) -> tuple[sparse.csr_array, list[list[str]]]:
    """Return each stem's counts by document, and its forms, commonest first.

    An engine cuts at hyphens.
    """
    pieces = [
        (number, piece)
        for number in np.argsort(-text.counts, kind="stable").tolist()
        for piece in text.words[number].removesuffix("'s").split("-")
        if piece.isalnum() and len(piece) > 1 and not piece.isdigit()
    ]
    forms: dict[str, dict[str, None]] = {}
    stems = stems_of(
        [piece.lower() for _, piece in pieces],
        text.text.model.require_saved("--search").record.language,
    )
    for stem, (_, piece) in zip(stems, pieces, strict=True):
        forms.setdefault(stem, {})[piece] = None
    rows = dict(zip(forms, range(len(forms)), strict=True))
    places = [rows[stem] for stem in stems], [number for number, _ in pieces]
    stemming = sparse.csr_array(
        (np.ones(len(stems), np.float32), places), (len(rows), len(text.words) + 1)
    )
    tokens, ends = _sampled_tokens(text)
    arrays = np.ones(len(tokens), np.float32), tokens, ends
    documents = sparse.csr_array(arrays, shape=(len(ends) - 1, len(text.words) + 1))
    return (documents @ stemming.T).T.tocsr(), [list(listed) for listed in forms.values()]


def find_expansions(
    text: Forms, runner: Runner, settings: ExpansionSettings
) -> Iterator[tuple[list[str], list[tuple[str, float]]]]:
    """Yield each stem's forms, with the words to add to it and their weights."""
    counts, forms = _by_stem(text)
    spread, documents = np.diff(counts.indptr), counts.shape[1]
    kept = np.flatnonzero(
        (spread >= settings.least_documents) & (spread <= settings.most_share * documents)
    )
    kept = kept[np.argsort(-spread[kept], kind="stable")][:MOST_STEMS]
    if len(kept) < 2:
        log.warning("%d document(s) are too few to show which words share them.", documents)
        return
    counts, spread = counts[kept], spread[kept]
    counts.data = (1 + np.log(counts.data)) * np.repeat(np.log(documents / spread), spread)
    weighed = unit_sparse_rows(counts.T.tocsr().astype(np.float32)).T.tocsr()
    svd = SvdSettings(fit_rows=MOST_STEMS, iterations=4)
    hashes = word_hashes(forms[row][0] for row in kept)
    rows, singular = truncated_svd(RowBlocks.of(weighed), settings.dimensions, runner, svd, hashes)
    space = DenseSpace(unit_rows(rows * singular ** np.float32(settings.singular_power - 1)))
    near, cosines = nearest(space, np.arange(len(kept)), 3 * settings.most, runner)
    ramp = [settings.least_cosine, settings.full_cosine], [0, settings.full_weight]
    weights = np.interp(cosines, *ramp).round(2) * (
        spread[near] <= settings.commoner * spread[:, None] + 5
    )
    for row, others, found in zip(kept, kept[near], weights, strict=True):
        chosen = np.flatnonzero(found)[: settings.most]
        if len(chosen):
            yield forms[row], [(forms[others[at]][0], float(found[at])) for at in chosen]
