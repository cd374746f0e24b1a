"""How symmetric each template is."""

import numpy as np

from spembed.arrays import Array
from spembed.numeric.jit import kernel
from spembed.numeric.runs import COUNT, KEY
from spembed.patterns.discovery.candidates import PAIR_BITS, WILDCARD_BITS

# The columns of a template's row. PAIRS are those seen twice; HUB is the most both-order pairs
# that share a word.
TEMPLATE, INSTANCES, PAIRS, BOTH_ORDERS, HUB = range(5)
_WILDCARD = (1 << WILDCARD_BITS) - 1


@kernel
def measure_templates(run: Array, least_pairs: int) -> Array:
    """Return (templates, 5) for those of run: (n, 2) with enough pairs seen twice."""
    rows = np.zeros((len(run) // max(least_pairs, 1) + 1, 5), np.int64)
    degrees = np.zeros(1 << WILDCARD_BITS, np.int64)
    degree_owner = np.full(1 << WILDCARD_BITS, -1, np.int64)
    size = at = 0
    while at < len(run):
        template = run[at, KEY] >> PAIR_BITS
        instances = pairs = both_orders = hub = 0
        while at < len(run) and run[at, KEY] >> PAIR_BITS == template:
            key, count = run[at, KEY], run[at, COUNT]
            at += 1
            if at < len(run) and run[at, KEY] == key ^ 1:
                count += run[at, COUNT]
                at += 1
                both_orders += 1
                for word in (key >> 1 & _WILDCARD, key >> 1 + WILDCARD_BITS & _WILDCARD):
                    degrees[word] = degrees[word] + 1 if degree_owner[word] == template else 1
                    degree_owner[word] = template
                    hub = max(hub, degrees[word])
            instances += count
            pairs += count >= 2
        if pairs >= least_pairs:
            rows[size, TEMPLATE], rows[size, INSTANCES] = template, instances
            rows[size, PAIRS], rows[size, BOTH_ORDERS], rows[size, HUB] = pairs, both_orders, hub
            size += 1
    return rows[:size].copy()
