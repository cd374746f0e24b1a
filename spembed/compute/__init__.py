"""Kernels' compilation, threads, Dask workers and counting under a memory budget."""
