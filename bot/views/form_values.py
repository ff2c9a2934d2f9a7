"""Reading the numbers and JSON that people type into a form, and checking them by its schema."""

import json
import math
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable

from graphs.errors import Failure
from graphs.reading.numerals import decimal_mark, plain_numeral

MAX_DIGITS = 3000


def read_number(text: str) -> int | float:
    match = re.fullmatch(
        r"([-+]?)([\d.,'’_ ]+)(e[-+]?\d{1,3})?", text.strip().replace("−", "-"), re.I
    )
    digits = match and plain_numeral(match[2], decimal_mark(match[2]) or ".")
    if not match or not digits or len(digits) > MAX_DIGITS:
        raise Failure("Enter a number, such as 12 or 0.5.")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", match[2]):
        raise Failure(
            f"That could mean two things. Write {digits} or {match[2].replace(',', '.')}."
        )
    exact = Decimal(match[1] + digits + (match[3] or ""))
    if exact == int(exact):
        return int(exact)
    if Decimal(repr(float(exact))) != exact:
        raise Failure("That has more digits than can be kept. Round it to 15.")
    return float(exact)


def read_json(text: str) -> Any:
    def finite(numeral: str) -> float:
        if not math.isfinite(number := float(numeral)):
            raise Failure(f"JSON cannot hold {numeral[:30]}. Enter an ordinary number.")
        return number

    try:
        return json.loads(text, parse_constant=finite, parse_float=finite)
    except json.JSONDecodeError as error:
        if (straight := re.sub("[“”]", '"', text)) != text:  # phones curl quotes
            return read_json(straight)
        where = f"line {error.lineno}, column {error.colno}"
        raise Failure(f"This is not valid JSON. {error.msg}: {where}.") from None
    except (RecursionError, ValueError):
        raise Failure("This JSON is too deep or its numbers too long. Simplify it.") from None


def schema_errors(schema: Mapping[str, Any], arguments: Mapping[str, Any]) -> list[ValidationError]:
    # An empty registry, or a tool's schema could have us fetch any address that it names.
    validator = validator_for(schema, default=Draft202012Validator)(schema, registry=Registry())
    try:
        return list(validator.iter_errors(arguments))
    except (Unresolvable, RecursionError, re.error):
        message = "This tool's schema cannot be checked, so approve or reject the call as it is."
        return [ValidationError(message)]


def explain(error: ValidationError) -> str:
    """The validator's message, which starts by repeating the whole value."""
    error = next((inner for inner in error.context if inner.validator != "type"), error)
    message = error.message.replace(repr(error.instance), "This", 1)
    steps = list(error.absolute_path)[1:]
    place = ", ".join(f"item {step + 1}" if isinstance(step, int) else step for step in steps)
    return (f"At {place}: {message}" if place else message)[:300]
