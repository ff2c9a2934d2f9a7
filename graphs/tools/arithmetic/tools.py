"""The calculator as tools. Each artifact holds the working, for the answer to show."""

import re
from typing import Annotated

from langchain_core.tools import BaseTool, tool
from pydantic import Field, StrictFloat, StrictInt, WithJsonSchema

from graphs.sources.store import ToolResult
from graphs.tools import arithmetic
from graphs.tools.arithmetic.dates import DateResult

# Models are asked for numbers, but some quote them, and a quoted one keeps all its digits.
Operand = Annotated[StrictInt | StrictFloat | str, WithJsonSchema({"type": "number"})]
Result = tuple[str, ToolResult]

_arithmetic_tool = tool(response_format="content_and_artifact")


@_arithmetic_tool
async def add(a: Operand, b: Operand) -> Result:
    """a + b. For more than one step, use calculate."""
    return _apply(a, "+", b)


@_arithmetic_tool
async def subtract(a: Operand, b: Operand) -> Result:
    """a - b. For more than one step, use calculate."""
    return _apply(a, "-", b)


@_arithmetic_tool
async def multiply(a: Operand, b: Operand) -> Result:
    """a * b. For more than one step, use calculate."""
    return _apply(a, "*", b)


@_arithmetic_tool
async def divide(a: Operand, b: Operand) -> Result:
    """a / b. For more than one step, use calculate."""
    return _apply(a, "/", b)


@_arithmetic_tool
async def calculate(
    expression: Annotated[
        str, Field(description="Such as (3 + 4) * 2^5, 15% of 80 or sqrt(2). No units or names.")
    ],
) -> Result:
    """Work out a whole expression exactly. Put all the steps in one call."""
    return tool_result(arithmetic.calculate(expression))


def _apply(a: float | str, sign: str, b: float | str) -> Result:
    return tool_result(arithmetic.calculate(f"{_operand(a)} {sign} {_operand(b)}"))


def _operand(number: float | str) -> str:
    # A float prints as its shortest decimal, which is the one that the model wrote.
    text = str(number).strip().removesuffix(".0")
    return text if re.fullmatch(r"-?[\d.,]+(e[-+]?\d+)?", text) else f"({text})"


def tool_result(calculation: arithmetic.Calculation | DateResult) -> Result:
    """The value for the model, and the working for the answer."""
    notes = [calculation.note] if calculation.note else []
    content = " ".join([calculation.value, *(f"({note})" for note in notes)])
    return content, ToolResult(calculations=[calculation.line], notes=notes)


TOOLS: list[BaseTool] = [add, subtract, multiply, divide, calculate]
