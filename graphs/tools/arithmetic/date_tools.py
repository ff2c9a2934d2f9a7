"""Date and time arithmetic as tools."""

from datetime import date, datetime
from typing import Annotated

from langchain_core.tools import BaseTool, tool
from langgraph.runtime import get_runtime
from pydantic import Field

from graphs.context import Context
from graphs.errors import Failure
from graphs.text.dates import read_date
from graphs.tools.arithmetic import dates
from graphs.tools.arithmetic.tools import Result, tool_result

Day = Annotated[str, Field(description="YYYY-MM-DD, or: today")]
Region = Annotated[
    str,
    Field(description="Whose public holidays are not working days, if named: US, GB-ENG, DE-BY."),
]
Zone = Annotated[str, Field(description="An IANA zone. Empty for the person's own.")]

_date_tool = tool(response_format="content_and_artifact")


@_date_tool
async def days_between(
    end: Day, start: Day = "today", working_days: bool = False, region: Region = ""
) -> Result:
    """Count the days, or working days, after `start` up to and including `end`."""
    return tool_result(
        dates.days_between(_day(start), _day(end), working=working_days, region=region)
    )


@_date_tool
async def add_to_date(
    amount: int, unit: dates.Unit = "days", start: Day = "today", region: Region = ""
) -> Result:
    """The date and weekday some time after a date, or before it if `amount` is negative."""
    return tool_result(dates.add_to_date(_day(start), amount, unit, region))


@_date_tool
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
    return tool_result(dates.convert_time(moment, from_zone or own, to_zone or own, add_minutes))


def _day(text: str) -> date:
    is_today = text.strip().lower() in ("", "today")
    return get_runtime(Context).context.today if is_today else read_date(text)


TOOLS: list[BaseTool] = [days_between, add_to_date, convert_time]
