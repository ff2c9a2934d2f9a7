"""Plain text, whoever wrote it: its sentences, its search terms and its Markdown rows."""
