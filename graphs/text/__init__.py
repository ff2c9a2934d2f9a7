"""Plain text, whoever wrote it: its sentences, terms, numerals, dates, links and table rows."""
