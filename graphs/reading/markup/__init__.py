"""Reads the formats that people write as text: Markdown, AsciiDoc and plain prose."""
