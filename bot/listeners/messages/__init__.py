"""Slack's `message` events: questions, edits, deletions, and what is said in passing."""
