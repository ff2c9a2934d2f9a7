"""The index of the team's documents: keywords, vectors and how they are ranked."""
