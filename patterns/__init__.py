"""Pattern files, installed as spembed.pattern_files."""
