"""Safe reading and writing: users' files, folders of arrays, locks and the cache of stages."""
