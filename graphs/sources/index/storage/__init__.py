"""Where the index is kept: its tables, the two databases, and the SQL that reads and writes it."""
