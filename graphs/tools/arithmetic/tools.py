"""The calculator and date arithmetic as tools. Each gives its working for the answer to show."""

import re
from datetime import date, datetime
from typing import Annotated

from langchain_core.tools import BaseTool, tool
from langgraph.runtime import get_runtime
from pydantic import Field, StrictFloat, StrictInt, WithJsonSchema

from graphs.context import Context
from graphs.errors import Failure
from graphs.sources.store import ToolResult
from graphs.text.dates import read_date
from graphs.tools.arithmetic import calculation, dates
from graphs.tools.arithmetic.numbers import Calculation

# Models are asked for numbers, but some quote them, and a quoted one keeps all its digits.
Operand = Annotated[StrictInt | StrictFloat | str, WithJsonSchema({"type": "number"})]
Day = Annotated[str, Field(description="YYYY-MM-DD, or: today")]
Region = Annotated[
    str,
    Field(description="Whose public holidays are not working days, if named: US, GB-ENG, DE-BY."),
]
Zone = Annotated[str, Field(description="An IANA zone. Empty for the person's own.")]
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
    return _result(calculation.calculate(expression))


@_arithmetic_tool
async def days_between(
    end: Day, start: Day = "today", working_days: bool = False, region: Region = ""
) -> Result:
    """Count the days, or working days, after `start` up to and including `end`."""
    return _result(dates.days_between(_day(start), _day(end), working=working_days, region=region))


@_arithmetic_tool
async def add_to_date(
    amount: int, unit: dates.Unit = "days", start: Day = "today", region: Region = ""
) -> Result:
    """The date and weekday some time after a date, or before it if `amount` is negative."""
    return _result(dates.add_to_date(_day(start), amount, unit, region))


@_arithmetic_tool
async def convert_time(
    time: Annotated[str, Field(description="YYYY-MM-DD HH:MM, or: now")] = "now",
    from_zone: Zone = "",
    to_zone: Zone = "",
    add_minutes: int = 0,
) -> Result:
    """A time in another time zone, perhaps some minutes later. It knows of summer time."""
    context = get_runtime(Context).context
    try:
        moment = context.now if time.strip() == "now" else datetime.fromisoformat(time.strip())
    except ValueError:
        raise Failure(f"“{time[:40]}” is not a time. Write it like 2027-10-05 14:30.") from None
    own = context.asker.timezone
    return _result(dates.convert_time(moment, from_zone or own, to_zone or own, add_minutes))


def _day(text: str) -> date:
    is_today = text.strip().lower() in ("", "today")
    return get_runtime(Context).context.today if is_today else read_date(text)


def _apply(a: float | str, sign: str, b: float | str) -> Result:
    return _result(calculation.calculate(f"{_operand(a)} {sign} {_operand(b)}"))


def _operand(number: float | str) -> str:
    # A float prints as its shortest decimal, which is the one that the model wrote.
    text = str(number).strip().removesuffix(".0")
    return text if re.fullmatch(r"-?[\d.,]+(e[-+]?\d+)?", text) else f"({text})"


def _result(worked: Calculation) -> Result:
    """Return the value for the model, and the working for the answer."""
    if not worked.note:
        return worked.value, ToolResult(calculations=[worked.line])
    content = f"{worked.value} ({worked.note})"
    return content, ToolResult(calculations=[worked.line], notes=[worked.note])


TOOLS: list[BaseTool] = [add, subtract, multiply, divide, calculate]
TOOLS += [days_between, add_to_date, convert_time]
