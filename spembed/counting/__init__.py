"""Co-occurrence counts, and the cached stages from a corpus to them."""
