"""A model in a browser: as one file, or from a local server. Both have the same front end."""
