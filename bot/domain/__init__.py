"""The values that the store, the views and the runner share: turns, their states and endings."""
