"""The tools that the assistant can call."""
