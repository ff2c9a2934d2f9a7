"""Footnote in Slack and in a terminal."""
