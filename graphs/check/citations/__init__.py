"""Checks a draft against its passages without a model, and owns its citations."""
