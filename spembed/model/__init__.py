"""A model in memory and on disk, as the rest of the package uses it."""
