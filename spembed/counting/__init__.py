"""From token ids to sparse counts."""
