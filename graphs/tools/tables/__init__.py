"""Exact figures from the tables of a thread, under each way of reading them."""
