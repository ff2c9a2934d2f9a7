"""The Slack half of the coach plugin. Its graph is in `graphs/coach`."""
