"""A `Client` for each protocol that model services speak. Only the one in use is imported."""
