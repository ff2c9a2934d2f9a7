"""The team's channels as evidence: read on demand, or kept in an archive and indexed."""
