"""The parts behind `graphs.tools.mcp`: the config file, sessions, tool names and results."""
