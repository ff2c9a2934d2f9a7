"""The tables that hold each person's training, and the only code that reads and writes it."""
