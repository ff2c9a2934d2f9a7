"""The graphs and what they work with. Nothing here knows of Slack."""
