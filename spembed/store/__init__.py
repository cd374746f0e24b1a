"""The workspace's folder: its lock, its manifest and its cache of stages."""
