"""Reads word processors' documents, slide decks and workbooks."""
