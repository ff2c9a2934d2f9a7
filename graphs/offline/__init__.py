"""What stands in for a capable model: quotes, set wordings and small forms."""
