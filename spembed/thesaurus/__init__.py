"""Abbreviations, spellings, synonyms and related words, for people and for search engines."""
