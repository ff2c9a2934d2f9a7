"""The index of the team's documents. `document_index.DocumentIndex` is the way in.

filling:    indexer (when) -> sync (one source) -> analysis (one file) -> storage.writes
            vectors then has `embeddings` embed what was stored
searching:  document_index -> candidates (from storage) -> ranker (their order)
"""
