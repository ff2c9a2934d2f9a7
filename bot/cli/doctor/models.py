"""The checks of `footnote doctor` for the model and the MCP servers."""

from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.tools import BaseTool
from pydantic import BaseModel

from bot.cli.terminal.output import wait_for_model
from bot.engine import join_mcp_servers
from bot.settings import Settings
from graphs.assistant.act import run
from graphs.errors import Failure
from graphs.models import Models
from graphs.tools.arithmetic.tools import multiply
from graphs.tools.mcp.faults import ServerDown
from graphs.tools.registry import TOOLS

if TYPE_CHECKING:
    from graphs.tools.mcp.toolbox import Toolbox

Result = tuple[Literal["ok", "note", "FAIL"], str]
Results = AsyncIterator[Result]

_ENOUGH_CONTEXT = 16_000


class Capital(BaseModel):
    city: str


async def check_model(settings: Settings) -> Results:
    async with Models(settings, settings.models_dir) as models:
        await wait_for_model(models)
        if not models.available:
            has_failed = models.local and models.local.status.state == "failed"
            yield "FAIL" if settings.llm_api_key or has_failed else "note", models.missing
            return
        try:
            yield "ok", await _tool_round_trip(models)
            yield "ok", await _structured_calls(models, settings)
        except Failure as failure:
            yield "FAIL", str(failure)
        if not models.local:
            yield _context(models, settings.llm_context_tokens)


async def _tool_round_trip(models: Models) -> str:
    """Streamed, as the assistant's calls are. Most gateways fail only at the second step."""
    said: list[BaseMessage] = [HumanMessage("Use the tool to multiply 17 by 23.")]
    asking = await models.chat(said, tools=[multiply], on_text=lambda _: None)
    if not asking.tool_calls:
        raise Failure(
            f"{models.describe()} answered but called no tool. Set LLM_MODEL to one that can."
        )
    said += [asking, *[await run(call, {multiply.name: multiply}) for call in asking.tool_calls]]
    try:
        answer = await models.chat(said, tools=[multiply], on_text=lambda _: None)
    except Failure as failure:
        raise Failure(f"The model called a tool, but the step after it failed. {failure}") from None
    if "391" not in answer.text:
        raise Failure(
            f"{models.describe()} called a tool but did not answer with its result. "
            "Check the server's chat template, or set LLM_MODEL to another model."
        )
    return f"{models.describe()} called a tool and answered with its result."


async def _structured_calls(models: Models, settings: Settings) -> str:
    question = [HumanMessage("What is the capital of Norway?")]
    callers = [("LLM_FAST_MODEL" if settings.llm_fast_model else "LLM_MODEL", models, True)]
    if settings.llm_check_model:
        callers.append(("LLM_CHECK_MODEL", models.for_checking(), False))
    for setting, caller, fast in callers:
        if not await caller.structured(Capital, question, fast=fast):
            raise Failure(f"The model sent no usable JSON when asked to. Change {setting}.")
    return "A structured call returned the JSON that was asked for."


def _context(models: Models, chosen: int | None) -> Result:
    window, used = models.context_window, models.context_tokens
    if not window:
        advice = "" if chosen else " If the model holds fewer, set LLM_CONTEXT_TOKENS."
        return "ok", f"Prompts are sized for {used:,} tokens.{advice}"
    server = "Ollama" if window.is_ollama else "The server"
    gives = f"{server} {'probably ' * window.is_guess}gives the model {window.tokens:,} tokens"
    if window.tokens >= max(used, _ENOUGH_CONTEXT):
        return "ok", f"{gives} of context, and prompts are sized for {used:,}."
    surplus = "silently drops what does not fit" if window.is_ollama else "refuses more"
    fix = (
        "Start Ollama with OLLAMA_CONTEXT_LENGTH=32768 or more"
        if window.is_ollama
        else "Raise the server's context size"
    )
    if used > window.tokens:
        return "note", (
            f"{gives} of context and {surplus}, but LLM_CONTEXT_TOKENS is {used:,}. "
            f"{fix}, or unset LLM_CONTEXT_TOKENS."
        )
    return "note", f"{gives} of context and {surplus}, so answers rest on little evidence. {fix}."


async def check_mcp(settings: Settings) -> Results:
    if not settings.mcp_config:
        return
    tools: list[BaseTool] = list(TOOLS)
    async with join_mcp_servers(settings, settings.mcp_config, tools) as toolbox:
        for server in toolbox.servers:
            try:
                await server.connect()  # Unlike the bot, wait for as long as a first start takes.
            except ServerDown as down:
                yield "FAIL", f"{server.name} is down. {down}"
                continue
            names = [
                tool.name + ("" if (tool.metadata or {})["needs_approval"] else " (safe)")
                for tool in toolbox.tools_of(server)
            ]
            yield "ok", f"{server.name} has {', '.join(names) or 'no tools'}."
        for note in _unclear_entries(toolbox, settings.mcp_safe_tools):
            yield "note", note
        refused = await _refused_tools(settings, tools) if len(tools) > len(TOOLS) else {}
        for name, reason in (toolbox.left_out | refused).items():
            yield "note", f"{name} is left out. {reason}"


def _unclear_entries(toolbox: "Toolbox", safe: tuple[str, ...]) -> Iterator[str]:
    for entry in safe:
        offering = [s for s in toolbox.servers if entry in (t.name for t in s.tools or ())]
        if not (meant := toolbox.names.meant_by(entry)):
            yield (
                f"MCP_SAFE_TOOLS names {entry}, which matches no tool for certain, so it has no "
                "effect for now. Write it as server:tool."
            )
        elif len(offering) > 1:
            yield (
                f"Several servers offer {entry}, and only {meant[0]}'s is safe. "
                f"Write {':'.join(meant)} in MCP_SAFE_TOOLS to say so."
            )


async def _refused_tools(settings: Settings, tools: list[BaseTool]) -> dict[str, str]:
    models = Models(settings, settings.models_dir)
    if models.local:  # It is offered a tool only when a question names it.
        return {}
    async with models:
        with suppress(Failure):  # The model's own check reports that.
            await models.chat([HumanMessage("Say OK.")], tools=tools)
        return models.left_out_tools
