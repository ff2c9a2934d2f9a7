"""The `act` node: runs the tools that the model asked for."""

import asyncio
import logging
from itertools import takewhile

from langchain_core.messages import ToolCall, ToolMessage
from langchain_core.tools import BaseTool, ToolException
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.errors import GraphBubbleUp
from langgraph.runtime import Runtime
from pydantic import ValidationError

from graphs.assistant.approval import (
    corrected,
    needs_approval,
    noted,
    permit_for,
    permitted,
    review,
)
from graphs.assistant.evidence import view_of
from graphs.assistant.specialists import SPECIALISTS
from graphs.assistant.state import State, asked_back, open_calls, this_turn, tool_result
from graphs.context import Context
from graphs.errors import Failure
from graphs.nesting import Update
from graphs.sources.channels.reads import channels_read
from graphs.sources.store import ToolResult
from graphs.tools.ask_back import ask_back
from graphs.tools.read_source import read_source

log = logging.getLogger(__name__)

TOOL_SECONDS = 120
RESULT_CHARS = 20_000


async def act(state: State, runtime: Runtime[Context]) -> Update:
    """Run one call that needs approval, or all the next ones that do not.

    An approved call has a step to itself, so nothing else is repeated while it waits.
    """
    context = runtime.context
    tools = {tool.name: tool for tool in context.tools}
    handoffs = {specialist.name for specialist in SPECIALISTS}
    calls = [call for call in open_calls(state["messages"]) if call["name"] not in handoffs]
    if not calls:  # on the way from one specialist to the next
        return {"messages": []}

    question = this_turn(state["messages"])[0]
    # A remote tool's arguments could carry away what was read in a channel.
    remote = {name for name, tool in tools.items() if "remote" in (tool.tags or ())}
    guarded = remote if remote and await channels_read(context.database, context.thread) else set()

    def free(call: ToolCall) -> bool:
        if call["name"] in guarded:
            return False
        return call["name"] not in tools or not needs_approval(call, question, context)

    def informed(call: ToolCall) -> ToolCall:
        if call["name"] == ask_back.name:
            may_ask = context.is_attended and not asked_back(state["messages"])
            return {**call, "args": {**call["args"], "may_ask": may_ask}}
        if call["name"] != read_source.name:
            return call
        return {**call, "args": {**call["args"], "view": view_of(state["messages"], context)}}

    if batch := list(map(informed, takewhile(free, calls))):
        permit = await permit_for(batch, state["messages"], context)
        results = await asyncio.gather(*(run(permitted(call, permit), tools) for call in batch))
        return {"messages": [noted(each, permit) for each in results]}

    form = convert_to_openai_tool(tools[calls[0]["name"]])["function"].get("parameters", {})
    verdict = review(calls[0], form, context, repeatable=False)
    if verdict.refusal:
        return {"messages": [tool_result(verdict.call, verdict.refusal, failed=True)]}
    permit = await permit_for([verdict.call], state["messages"], context, verdict.decision)
    outcome = noted(await run(permitted(informed(verdict.call), permit), tools), permit)
    if verdict.edited_by:
        outcome.content = f"{outcome.text}\n({verdict.edited_by} chose these arguments.)"
    return {"messages": [*corrected(state["messages"], verdict), outcome]}


async def run(call: ToolCall, tools: dict[str, BaseTool]) -> ToolMessage:
    """Run one tool. A fault becomes its result, for the model to put right or explain."""
    if call["name"] not in tools:
        problem = f"There is no tool called {call['name']}. The tools are {', '.join(tools)}."
        return tool_result(call, problem, failed=True)
    is_breakdown = True
    try:
        # Reading a long source takes many model calls, each with a time limit of its own.
        async with asyncio.timeout(None if call["name"] == read_source.name else TOOL_SECONDS):
            output = await tools[call["name"]].ainvoke({**call, "type": "tool_call"})
    except GraphBubbleUp:
        raise
    except (Failure, ToolException) as error:
        problem = str(error)
        is_breakdown = call["name"] == "search"  # other tools raise these for bad arguments
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        problem = f"The arguments do not fit. {'; '.join(faults)}"
        is_breakdown = False
    except TimeoutError:
        problem = f"{call['name']} gave no result in {TOOL_SECONDS} s. It may still have acted."
    except Exception as error:
        log.exception("tool %s failed", call["name"])
        problem = f"{call['name']} failed with {type(error).__name__}."
    else:
        text = str(output.text)
        if len(text) > RESULT_CHARS:
            text = f"{text[:RESULT_CHARS]}\n(Cut here: the result has {len(text):,} characters.)"
        return tool_result(call, text, output.artifact, failed=output.status == "error")
    return tool_result(
        call, problem, ToolResult(breakdowns=[problem]) if is_breakdown else None, failed=True
    )
