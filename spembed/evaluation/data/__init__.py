"""The built-in ratings. CREDITS.md names their authors."""
