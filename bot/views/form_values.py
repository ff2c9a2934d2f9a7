"""Reads the numbers and JSON that people type into a form, and checks them by its schema."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable

from graphs.errors import Failure
from graphs.text.numerals import decimal_mark, plain_numeral
from graphs.text.phrases import counted, shorten

MAX_DIGITS = 3000
UNCHECKED = "This tool's schema cannot be checked, so approve or reject the call as it is."
_TYPES = {
    "integer": "a whole number, such as 12",
    "number": "a number, such as 12 or 0.5",
    "string": 'text in double quotes, such as "abc"',
    "boolean": "true or false",
    "array": "a list in square brackets, such as [1, 2]",
    "object": 'names and values in braces, such as {"name": 1}',
    "null": "empty",
}
_COUNTS = {
    "minLength": ("at least", "character"),
    "maxLength": ("at most", "character"),
    "minItems": ("at least", "item"),
    "maxItems": ("at most", "item"),
    "minProperties": ("at least", "value"),
    "maxProperties": ("at most", "value"),
}
_DEMANDS = {
    "minimum": "be {} or more",
    "maximum": "be {} or less",
    "exclusiveMinimum": "be more than {}",
    "exclusiveMaximum": "be less than {}",
    "multipleOf": "be a multiple of {}",
    "uniqueItems": "list each item only once",
    "pattern": "follow the pattern {}",
}


def read_number(text: str) -> int | float:
    """Return the number. Raises `Failure` if it is none, is ambiguous or would be rounded."""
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
        return [ValidationError(UNCHECKED)]


def explain(error: ValidationError, label: str) -> str:
    """Say in plain words what the field called `label` must be."""
    error = next((inner for inner in error.context if inner.validator != "type"), error)
    if not isinstance(error.validator, str):  # ours, or a schema that allows nothing
        return error.message if error.message == UNCHECKED else f"Leave {label} empty."
    steps = list(error.absolute_path)[1:]
    place = [f"item {step + 1}" if isinstance(step, int) else f"“{step}”" for step in steps]
    return shorten(f"{', '.join([label, *place])} must {_demand(error)}.", 300)


def _demand(error: ValidationError) -> str:
    rule: Any = error.validator_value
    given: Any = error.instance
    schema: Any = error.schema
    match keyword := str(error.validator):
        case "type":
            names = [rule] if isinstance(rule, str) else rule
            return f"be {' or '.join(_TYPES.get(name, name) for name in names)}"
        case "anyOf" | "oneOf" if error.context:
            return ", or ".join(dict.fromkeys(map(_demand, error.context)))
        case "enum" | "const":
            return f"be {_either(rule if keyword == 'enum' else [rule])}"
        case "required":
            return f"include {_all(name for name in rule if name not in given)}"
        case "additionalProperties":
            known = schema.get("properties", {})
            return f"leave out {_all(name for name in given if name not in known)}"
        case "pattern" if schema.get("examples"):
            return f"look like {_either(schema['examples'][:2])}"
        case _ if keyword in _COUNTS:
            bound, noun = _COUNTS[keyword]
            return f"have {bound} {counted(rule, noun)}"
    return _DEMANDS.get(keyword, "be something else: the tool does not take this").format(rule)


def _either(values: list[Any]) -> str:
    return " or ".join(json.dumps(value, ensure_ascii=False) for value in values)


def _all(names: Iterable[str]) -> str:
    return " and ".join(f"“{name}”" for name in names)
