"""Where each moved or renamed thing lives now.

A key is an old `module` or `module:name`, and its value is the new one in the same form. A line for
a name wins over the line for its module.
"""

MOVED: dict[str, str] = {}
