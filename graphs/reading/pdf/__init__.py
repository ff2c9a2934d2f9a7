"""Rebuilds lines, columns, tables and headings from where a PDF draws its letters.

`reader` opens the file, and `page` turns each page into words and rules (see `shapes`). `assembly`
then takes out the ruled `tables` and the `margins`, has `lines` find the columns, and has
`columns` read each as headings, prose, code and the tables that have no rules.
"""
