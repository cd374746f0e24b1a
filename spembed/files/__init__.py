"""Decoding what people saved, and writing without losing anything."""
