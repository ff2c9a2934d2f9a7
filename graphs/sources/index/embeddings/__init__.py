"""Turns text into vectors, so that it can be searched by meaning."""
