"""Reads the questions in a workbook, a CSV or a Word file, and writes answers into that file.

`file.py` is the way in.
"""
