"""Which forms are one word: the dictionary proposes, and the text decides."""
