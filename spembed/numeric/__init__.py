"""PPMI, SVD, nearest neighbours, and exact counting under a memory budget."""
