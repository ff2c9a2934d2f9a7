"""Spreadsheets and delimited text, read into typed tables that keep their own row numbers."""
