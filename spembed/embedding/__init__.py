"""From counts to vectors."""
