"""The planner: it drafts a plan, checks it in code, revises it and asks before saving."""
