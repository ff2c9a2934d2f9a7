"""Watches: questions that are researched again on a schedule."""
