"""Answers in the sources' own words, for when there is no model to write one."""

from graphs.offline.quotes.answer import NOTHING_FOUND, quote_best

__all__ = ["NOTHING_FOUND", "quote_best"]
