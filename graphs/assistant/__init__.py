"""The graph that every message enters: a model and tools in a loop."""
