"""The declared stages from text to counts."""
