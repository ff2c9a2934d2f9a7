"""What runs share: the database, and their turns and second tries at outside services."""
