"""Pattern files, languages and the matcher."""
