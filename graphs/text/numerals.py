"""Reads digits with separators, as different countries write them."""

import re
from typing import Literal

Mark = Literal[".", ","]  # the decimal mark

CURRENCY_SIGNS = "$€£¥₹₩₽₺₪฿₫₱₦₴"
YEAR = re.compile(r"(?:19|20)\d\d")

_PATTERNS = {
    mark: re.compile(
        rf"""(?P<whole>
              [0-9]*
            | [1-9][0-9]{{0,2}} (?P<gap>[{group}'’_\ ]) [0-9]{{3}} (?: (?P=gap) [0-9]{{3}} )*
            | [1-9][0-9]? (?: [{indian}] [0-9]{{2}} )+ [{indian}] [0-9]{{3}}
            )
            (?: [{mark}] (?P<decimals>[0-9]*) )?""",
        re.VERBOSE,
    )
    for mark, group, indian in ((".", ",", ","), (",", ".", "_"))
}


def plain_numeral(written: str, mark: Mark) -> str | None:
    """Return `1.250,50` as `1250.50`, or None if it is no number with that decimal mark."""
    match = _PATTERNS[mark].fullmatch(written)
    if not match or not (match["whole"] or match["decimals"]):
        return None
    whole = re.sub(r"\D", "", match["whole"]) or "0"
    return f"{whole}.{match['decimals']}" if match["decimals"] else whole


def decimal_mark(written: str) -> Mark | None:
    """Return the decimal mark that this numeral must have. `1,250` and `12` could have either."""
    point, comma = plain_numeral(written, "."), plain_numeral(written, ",")
    if (point is None) == (comma is None):
        return None
    return "," if point is None else "."
