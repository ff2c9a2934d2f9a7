"""The check of a draft against its sources. `graph` wires it, and `citations` needs no model."""
