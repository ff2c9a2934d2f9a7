"""The model's work for the help desk: sorting messages, answering, and drafting team answers."""
