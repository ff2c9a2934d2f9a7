"""Tools from MCP servers: the config file, sessions, tool names and results."""
