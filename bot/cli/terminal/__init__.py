"""The graphs in a terminal: the same events, pauses and answers that Slack shows."""
