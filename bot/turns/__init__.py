"""Whatever changes a thread is a turn: stored, then acknowledged, then run in order."""
