"""Groups rows that share their calls, and does a group so that a row's failure is its own."""

import asyncio
import logging
from collections.abc import Sequence
from math import ceil

from graphs.context import Context
from graphs.errors import Failure
from graphs.rows.cells import CELL_TOKENS, answer_rows, quote_rows
from graphs.rows.job import Job, Result, Row
from graphs.rows.listing import list_items, part_tokens
from graphs.sources.budget import budget_for

log = logging.getLogger(__name__)

_MOST_CELLS, _MOST_ROWS, _MOST_PARTS = 12, 5, 7
_USUAL_CALLS = {"fill": 4.5, "grid": 3, "list": 2}  # for a batch; about half take a second look
_UNEXPECTED = "Something went wrong on my side, and the log has the details."


def batches_of(rows: Sequence[Row], job: Job, context: Context) -> list[list[Row]]:
    if job.kind == "list":
        room, most = part_tokens(context), _MOST_PARTS
    else:
        room = min(_MOST_CELLS * CELL_TOKENS, budget_for("standard", context).total)
        most = _MOST_ROWS
    batches: list[list[Row]] = []
    used = 0
    for row in rows:
        # Half a share of evidence is better than calls that no other row shares.
        size = row.tokens or min(job.width * CELL_TOKENS, max(room // 2, job.width * 1500))
        if not batches or used + size > room or len(batches[-1]) == most:
            batches.append([])
            used = 0
        batches[-1].append(row)
        used += size
    return batches


def estimate_calls(rows: Sequence[Row], job: Job, context: Context) -> int:
    if not context.profile.is_capable:
        return 0
    return ceil(len(batches_of(rows, job, context)) * _USUAL_CALLS[job.kind])


async def do_batch(rows: Sequence[Row], job: Job, context: Context) -> dict[str, Result]:
    """Return each row's result by its label. If they fail together, each is tried alone."""
    work = list_items if job.kind == "list" else answer_rows
    try:
        return await (work if context.profile.is_capable else quote_rows)(rows, job, context)
    except Failure as failure:
        cause = str(failure)
    except Exception:
        log.exception("a row failed")
        cause = _UNEXPECTED
    if len(rows) == 1:
        return {rows[0].label: Result(failure=cause or _UNEXPECTED)}
    alone = await asyncio.gather(*(do_batch([row], job, context) for row in rows))
    return {label: result for each in alone for label, result in each.items()}
