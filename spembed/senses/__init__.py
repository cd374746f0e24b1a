"""Splitting a word's uses into senses with a masked language model."""
