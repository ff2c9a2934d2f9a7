"""Answers in the sources' own words, for when there is no model to write one."""

from graphs.offline.quotes.answer import NOTHING_FOUND, quote_best, quote_latest
from graphs.offline.quotes.scoring import ThreadFiles

__all__ = ["NOTHING_FOUND", "ThreadFiles", "quote_best", "quote_latest"]
