"""Evidence for any graph or tool: where it comes from, how much a model sees, where it is kept."""
