"""Which forms of a word are counted as one."""
