"""What each kind of turn does. `runner.HANDLERS` says which function takes which kind."""
