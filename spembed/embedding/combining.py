"""The rows of M_SP - beta * M_AP, and of the window baseline, before smoothing."""

import numpy as np
from scipy import sparse

from spembed.counting.windows import WindowCounts
from spembed.embedding.evidence import Evidence
from spembed.embedding.ppmi import drop_rare_pairs, ppmi
from spembed.embedding.spaces import row_lengths, unit_sparse_rows, usual_partners
from spembed.patterns import ANTONYM, SYMMETRIC
from spembed.settings import Settings

FAIR_PARTNERS = 16


def pattern_rows(evidence: Evidence) -> sparse.csr_array:
    antonyms = evidence.texts(ANTONYM)
    return ppmi(evidence.counts.matrix([t for t in evidence.texts(SYMMETRIC) if t not in antonyms]))


def window_rows(windows: WindowCounts) -> sparse.csr_array:
    empty = sparse.csr_array((windows.starts[0], windows.shape[1]), dtype=np.float32)
    blocks = (ppmi(windows.block(n), windows.column_sums) for n in range(len(windows.starts) - 1))
    return sparse.vstack([empty, *blocks], format="csr")


def _padded(rows: sparse.csr_array) -> sparse.csr_array:
    """Give each row far thinner than usual a column that no other row has.

    That scales its cosines by its share of a fair number of partners. Otherwise a word seen once,
    beside `king`, would be one of the nearest words to `king`.
    """
    fair, partners = min(FAIR_PARTNERS, usual_partners(rows) / 10), np.diff(rows.indptr) - 1
    thin = np.flatnonzero((partners > 0) & (partners < fair))
    values = row_lengths(rows)[thin] * np.sqrt((fair / partners[thin]) ** 2 - 1)
    places = thin.astype(np.int32), np.arange(len(thin), dtype=np.int32)
    padding = sparse.csr_array((values, places), (rows.shape[0], len(thin)), np.float32)
    return sparse.hstack([rows, padding], format="csr")


def combine(rows: sparse.csr_array, evidence: Evidence, settings: Settings) -> sparse.csr_array:
    """Add each weighted relation to the rows, and each word's own coordinate."""
    for role, weight in {ANTONYM: -settings.beta, **settings.weights}.items():
        if weight:
            related = ppmi(drop_rare_pairs(evidence.matrix(role), settings.antonym_floor))
            rows = rows + np.float32(weight) * related
    if settings.own_weight:
        # Without it, `hot` would turn negative at `cold`'s coordinate, where `cold` has nothing.
        own = np.float32(settings.own_weight) * row_lengths(rows)
        rows = _padded(rows + sparse.diags_array(own, format="csr"))
    return unit_sparse_rows(rows) if settings.unit_mean else rows
