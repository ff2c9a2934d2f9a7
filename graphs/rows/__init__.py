"""Work that goes row by row: questionnaires, grids and comparisons."""
