"""What a plugin can add to Footnote, and which plugins this process has."""
