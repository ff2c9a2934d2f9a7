"""What one cell holds: an amount, in any of the ways that spreadsheets print one, or text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction

from graphs.text.numerals import CURRENCY_SIGNS, Mark, decimal_mark, plain_numeral

_CODES = (
    "USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|NZD|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK|HUF|ZAR|KRW|SGD"
    "|HKD|TWD|AED|SAR|ILS|TRY|THB|MYR|IDR|PHP|VND|RON|UAH|RUB|NGN|KES|EGP|ARS|CLP|COP|ISK|PKR"
)
_CURRENCY = rf"[A-Z]{{0,2}}[{CURRENCY_SIGNS}]|{_CODES}|kr\.?|zł|Kč|Ft|Rs\.?|Fr\.|元|円"
_SAME_CURRENCY = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "INR": "₹", "JPY": "¥", "￥": "¥"}
_SIDE = re.compile(r"(?:\S+ )?[DC]R", re.IGNORECASE)
_AMOUNT = re.compile(
    rf"""(?P<before>[-+(]?) \ ? (?P<prefix>{_CURRENCY})? \ ? (?P<after>[-+(]?) \ ?
         (?P<numeral> [.,]?[0-9] (?: [0-9.,'’_\ ]* [0-9] )? \.? )
         (?: [eE] (?P<exponent>[-+]?[0-9]{{1,3}}) )?
         (?P<end>[-)]?) \ ? (?P<unit> {_CURRENCY} | % | [°µ]?[^\W\d_]{{1,8}} )? (?P<last>\)?)""",
    re.VERBOSE,
)
_DURATION = re.compile(r"(-?)(\d{1,5}):([0-5]\d)(?::([0-5]\d))?")
# Quicker and looser than `read_amount`: enough to tell a row of figures from a row of headings.
AMOUNT_LIKE = re.compile(
    rf"""[-+−–(="' ]* (?:{_CURRENCY})? [-+−(\s]* [.,]?\d [\d.,:'’\s]* (?:[eE][-+]?\d+)?
         [-)"\s]* (?:{_CURRENCY}|%|kg|km|g|h|hrs?|pcs|[DCdc][Rr])? \)?""",
    re.VERBOSE,
)
_LONGEST_AMOUNT = 100
_EXACT = Context(prec=_LONGEST_AMOUNT)
_PLAIN = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
_BLANKS = {"", "-", "--", "–", "—", "n/a", "na", "nan", "null", "none", "nil"}


@dataclass(frozen=True)
class Amount:
    numeral: str  # as written
    factor: Fraction | int  # its sign and exponent
    unit: str

    def decimal(self, usual: Mark) -> Decimal:
        """Return the value, with the usual decimal mark unless the numeral rules that out."""
        plain = plain_numeral(self.numeral, usual)
        number = Decimal(plain or plain_numeral(self.numeral, "," if usual == "." else ".") or 0)
        if self.factor == 1:
            return number
        return _EXACT.divide(
            _EXACT.multiply(number, self.factor.numerator), self.factor.denominator
        )

    @property
    def is_ambiguous(self) -> bool:
        """Whether it has another value with each decimal mark, as 1,250 has and $1,250 has not."""
        if self.unit in ("$", "£", "¥", "₹") and "," in self.numeral:
            return False
        return bool(re.fullmatch(r"[1-9][0-9]{0,2}[.,][0-9]{3}", self.numeral))


def read_amount(cell: str) -> Amount | None:
    """Read a number with its sign and unit, such as `($1,250.50)` or `5 kg`."""
    if len(cell) > _LONGEST_AMOUNT:
        return None
    if not cell.isascii():
        cell = re.sub("[−–]", "-", unicodedata.normalize("NFKC", cell))
    elif _PLAIN.fullmatch(cell):
        return Amount(cell, 1, "")
    cell = " ".join(cell.removeprefix("=").strip("\"'").split())  # ="007" and '007 keep zeros
    if not (match := _AMOUNT.fullmatch(cell)):
        return None
    numeral = match["numeral"]
    signs = match["before"] + match["after"] + match["end"] + match["last"]
    if signs not in ("", "+", "-", "()"):
        return None
    if not (plain_numeral(numeral, ".") or plain_numeral(numeral, ",")):
        return None
    factor: Fraction | int = -1 if signs in ("-", "()") else 1
    if match["exponent"]:
        factor *= Fraction(10) ** int(match["exponent"])
    prefix, unit = match["prefix"] or "", match["unit"] or ""
    if prefix and unit and not is_currency(unit):
        unit = f"{prefix} {unit}"  # $5k is not $5
    return Amount(numeral, factor, usual_unit(unit or prefix))


def usual_unit(unit: str) -> str:
    """Return one name for a unit that has several, such as `$` for USD."""
    return unit.upper() if is_side(unit) else _SAME_CURRENCY.get(unit, unit)


def is_side(unit: str) -> bool:
    """Return True for DR or CR. They are units, as their signs depend on whose books these are."""
    return bool(_SIDE.fullmatch(unit))


def is_currency(unit: str) -> bool:
    return bool(re.fullmatch(_CURRENCY, unit))


def is_blank(cell: str) -> bool:
    return cell.casefold() in _BLANKS


def proven_mark(cells: Iterable[str]) -> Mark | None:
    """Return the decimal mark that more cells prove than prove the other."""
    amounts = (read_amount(cell) for cell in set(cells) if "." in cell or "," in cell)
    votes = Counter(decimal_mark(amount.numeral) for amount in amounts if amount)
    if votes["."] == votes[","]:
        return None
    return "." if votes["."] > votes[","] else ","


def escape_formula(text: str) -> str:
    """Return the text in a form that a spreadsheet shows, and does not run as a formula."""
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def folded(text: str) -> str:
    """Return a name without case or punctuation, for comparing it with others."""
    words = re.findall(r"[^\W_]+|[%#$€£]", unicodedata.normalize("NFKC", text).casefold())
    return " ".join(words)


def listed(items: Iterable[str], limit: int = 5, separator: str = ", ") -> str:
    """Join the first few items, and say how many more there are."""
    every = list(items)
    rest = [f"and {len(every) - limit:,} more"] if len(every) > limit else []
    return separator.join(every[:limit] + rest)


def read_hours(cell: str) -> float | None:
    """Read 7:30 as 7.5."""
    if not (found := _DURATION.fullmatch(cell)):
        return None
    hours = int(found[2]) + int(found[3]) / 60 + int(found[4] or 0) / 3600
    return -hours if found[1] else hours


def letter(column: int) -> str:
    """Return a column's name, counting from 0. It spares every command the import of openpyxl."""
    before, last = divmod(column, 26)
    return (letter(before - 1) if before else "") + chr(ord("A") + last)
