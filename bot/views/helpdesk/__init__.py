"""What the help desk shows: calls to an owner, team answers, dated notes and the report."""
