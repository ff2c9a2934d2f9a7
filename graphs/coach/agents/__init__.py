"""The supervisor, and the data and chat agents. The third agent is `graphs.coach.planner`."""
