"""Pretrained vectors: files, other models and encoders."""
