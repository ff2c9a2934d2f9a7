"""Append-only: a released migration is never edited."""
