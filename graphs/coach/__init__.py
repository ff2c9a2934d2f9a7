"""A training coach: a supervisor over data, planner and chat agents."""
