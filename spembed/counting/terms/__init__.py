"""Find a text's terms of several words, with no tagger and no stop list."""
