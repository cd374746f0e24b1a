"""Word vectors and word senses from symmetric patterns."""
