"""What runs share: the database, and the rules for using outside services."""
