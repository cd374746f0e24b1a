"""Each step turns the rows into better ones."""
