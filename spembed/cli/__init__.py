"""The command line: the only part of spembed that prints."""
