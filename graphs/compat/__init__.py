"""Keeps programs written against an earlier release working.

`moved` is the table of old import paths, and `finder` serves them. Any other module here holds
functions that a release offered and that Footnote no longer calls.
"""
