"""The folder that caches each stage, and the pipeline that fills it."""
