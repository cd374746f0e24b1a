"""The recipes, and the pipeline that turns counts into vectors."""
