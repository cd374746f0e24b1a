"""Scoring vectors against people's ratings."""
