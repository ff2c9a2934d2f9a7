"""Groups rows that share their model calls, and runs a group so that a row fails alone."""

import asyncio
import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from math import ceil
from typing import Any

from langgraph.func import task
from langgraph.runtime import get_runtime

from graphs.context import Context
from graphs.errors import Failure
from graphs.resources.priority import background
from graphs.rows.cells import CELL_TOKENS, answer_rows, quote_rows
from graphs.rows.job import FEW_CELLS, Job, JobRow, RowResult
from graphs.rows.listing import list_items, part_tokens
from graphs.sources.budget import budget_for

log = logging.getLogger(__name__)

StoredResults = dict[str, dict[str, Any]]
"""`RowResult.stored()`, by the row's label."""

TOOLS = ("search", "read_source")  # a job does their work, so their approval rules apply
_MOST_CELLS, _MOST_ROWS, _MOST_PARTS = 12, 5, 7
_USUAL_CALLS = {"fill": 4.5, "grid": 3, "list": 2}  # for a batch; about half take a second look
_UNEXPECTED = "Something went wrong on my side, and the log has the details."


def batches_of(rows: Sequence[JobRow], job: Job, context: Context) -> list[list[JobRow]]:
    """Group the rows, in order, so that each group's evidence fits in one prompt."""
    if job.kind == "list":
        room, most = part_tokens(context), _MOST_PARTS
    else:
        room = min(_MOST_CELLS * CELL_TOKENS, budget_for("standard", context).total)
        most = _MOST_ROWS
    batches: list[list[JobRow]] = []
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


def estimate_calls(rows: Sequence[JobRow], job: Job, context: Context) -> int:
    if not context.profile.is_capable:
        return 0
    return ceil(len(batches_of(rows, job, context)) * _USUAL_CALLS[job.kind])


@task
async def do_batch(
    rows: Sequence[JobRow], job: Job, on_done: Callable[[StoredResults], None]
) -> StoredResults:
    """Return the results of the rows that are finished, and show them to `on_done` as they come.

    These are tasks and not subgraphs, whose parallel runs would share their checkpoints. A task's
    result is stored when it ends, so after a crash or a stop it is only read back.
    """
    first = {
        label: RowResult.model_validate(one) for label, one in (await _look(rows, job)).items()
    }
    done = {label: result.stored() for label, result in first.items() if result.is_final}
    if still_open := [row for row in rows if row.label in first and row.label not in done]:
        on_done(done)
        done = done | await _look(still_open, job, first)
    return done


@task
async def _look(
    rows: Sequence[JobRow], job: Job, first: Mapping[str, RowResult] | None = None
) -> StoredResults:
    """Search, answer and check once. With the results of the `first` look, take the second."""
    context = get_runtime(Context).context
    if context.is_stopped:
        return {}
    context = context.with_permit(context.permit.with_tools(*TOOLS))  # the job has been approved
    with background() if len(job.rows) * job.width > FEW_CELLS else nullcontext():
        results = await _attempt(rows, job, context, first or {})
    return {label: result.stored() for label, result in results.items()}


async def _attempt(
    rows: Sequence[JobRow], job: Job, context: Context, first: Mapping[str, RowResult]
) -> dict[str, RowResult]:
    """Return each row's result or failure. If the rows fail together, each is tried alone."""
    try:
        if not context.profile.is_capable:
            return await quote_rows(rows, job, context)
        if job.kind == "list":
            return await list_items(rows, job, context)
        return await answer_rows(rows, job, context, first)
    except Failure as failure:
        cause = str(failure)
    except Exception:
        log.exception("a row failed")
        cause = _UNEXPECTED
    if len(rows) == 1:
        return {rows[0].label: RowResult(failure=cause or _UNEXPECTED)}
    alone = await asyncio.gather(*(_attempt([row], job, context, first) for row in rows))
    return {label: result for each in alone for label, result in each.items()}
