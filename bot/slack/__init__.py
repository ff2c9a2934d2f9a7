"""Talking to Slack: its text formats, its API and the outbox."""
