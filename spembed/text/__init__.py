"""From files to documents, and on to a stream of word ids."""
