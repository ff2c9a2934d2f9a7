"""Erasing threads and people from every store, on request or when retention ends."""
