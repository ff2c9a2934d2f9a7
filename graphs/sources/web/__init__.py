"""Searching the web, and fetching pages from public addresses."""
