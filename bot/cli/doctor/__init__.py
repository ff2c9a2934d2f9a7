"""The checks behind `footnote doctor`."""
