"""What the stores run on: connections to SQLite or Postgres, DATA_DIR and storage faults."""
