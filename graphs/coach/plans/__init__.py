"""Training plans as data: their text form, their checks and their calendar file."""
