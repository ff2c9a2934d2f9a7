"""Functions of earlier releases that the bot itself no longer calls."""
