"""A small language for saying what a piece of JSON must look like, and where it went wrong."""

from collections.abc import Callable
from typing import Any

Shape = Callable[[Any, str], None]
"""Takes a value and its JSON pointer; raises `ShapeError`."""


class ShapeError(Exception):
    def __init__(self, problem: str, pointer: str) -> None:
        super().__init__(f"{problem} [json-pointer:{pointer}]")


def anything(value: Any, at: str) -> None:
    """For fields that the local Slack passes on without reading."""


def of_type(kind: type) -> Shape:
    def check(value: Any, at: str) -> None:
        if type(value) is not kind:
            raise ShapeError(f"must be of type {kind.__name__}", at)

    return check


def string(most: int, least: int = 1) -> Shape:
    def check(value: Any, at: str) -> None:
        if not isinstance(value, str):
            raise ShapeError("must provide a string", at)
        if not least <= len(value) <= most:
            raise ShapeError(f"must be {least} to {most} characters, not {len(value)}", at)

    return check


def whole(least: int, most: int) -> Shape:
    def check(value: Any, at: str) -> None:
        if type(value) is not int or not least <= value <= most:
            raise ShapeError(f"must be a whole number from {least} to {most}", at)

    return check


def choice(*allowed: str) -> Shape:
    def check(value: Any, at: str) -> None:
        if value not in allowed:
            raise ShapeError(f"must be one of {', '.join(allowed)}", at)

    return check


def array(item: Shape, most: int, least: int = 1) -> Shape:
    def check(value: Any, at: str) -> None:
        if not isinstance(value, list):
            raise ShapeError("must provide an array", at)
        if not least <= len(value) <= most:
            raise ShapeError(f"must have {least} to {most} items, not {len(value)}", at)
        for index, each in enumerate(value):
            item(each, f"{at}/{index}")

    return check


def record(required: dict[str, Shape], /, **optional: Shape) -> Shape:
    """An object with these fields and no others."""
    fields = {**required, **optional}

    def check(value: Any, at: str) -> None:
        if not isinstance(value, dict):
            raise ShapeError("must provide an object", at)
        if missing := required.keys() - value.keys():
            raise ShapeError(f"missing required field: {min(missing)}", at)
        for name, each in value.items():
            if name not in fields:
                raise ShapeError(f"invalid additional property: {name}", at)
            fields[name](each, f"{at}/{name}")

    return check


def tagged(kinds: dict[str, Shape], *names: str) -> Shape:
    """One of `kinds` (only of `names`, if given), chosen by the object's `type`."""

    def check(value: Any, at: str) -> None:
        if not isinstance(value, dict):
            raise ShapeError("must provide an object", at)
        fields = dict(value)
        kind = fields.pop("type", None)
        if kind not in (names or tuple(kinds)):
            raise ShapeError(f"unsupported type: {kind}", f"{at}/type")
        kinds[kind](fields, at)

    return check


def such_that(shape: Shape, holds: Callable[[Any], object], problem: str) -> Shape:
    def check(value: Any, at: str) -> None:
        shape(value, at)
        if not holds(value):
            raise ShapeError(problem, at)

    return check
