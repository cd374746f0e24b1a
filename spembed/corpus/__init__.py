"""From text as people have it to token ids on disk."""
