"""Rebuilds lines, columns, tables and headings from where a PDF draws its letters."""
