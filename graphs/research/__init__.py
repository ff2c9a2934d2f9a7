"""Research: plan, search, reflect, write and check."""
