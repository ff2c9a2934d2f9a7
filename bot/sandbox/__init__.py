"""A strict local Slack, and a page to chat in it. The tests use it too."""
