"""Where the team's documents come from. A connector only lists and fetches."""
