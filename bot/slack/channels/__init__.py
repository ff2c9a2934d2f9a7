"""Who may read which channel or source, and the reading and indexing of channels."""
