"""The object that users query, its folder and its exports."""
