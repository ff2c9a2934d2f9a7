"""The team's channels as graphs know them: what a front end provides, and what has been read."""
