"""From files and typed sentences to activities."""
