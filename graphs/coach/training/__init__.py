"""Training as values: sessions, plans and profiles, their arithmetic and their written form."""
