"""Checks that the model calls tools and fills in forms, and that its context is large enough."""

from langchain_core.messages import BaseMessage, HumanMessage
from pydantic import BaseModel

from bot.cli.doctor import Results, Status
from bot.cli.terminal.output import wait_for_model
from bot.settings import Settings
from graphs.assistant.act import run
from graphs.errors import Failure
from graphs.models import Models
from graphs.tools.arithmetic.tools import multiply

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
    """Have the model call a tool and use its result, which is the step where gateways fail.

    The calls are streamed, as the assistant's are.
    """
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


def _context(models: Models, chosen: int | None) -> tuple[Status, str]:
    window, used = models.context_window, models.context_tokens
    if not window:
        advice = "" if chosen else " If the model holds fewer, set LLM_CONTEXT_TOKENS."
        return "ok", f"Prompts are sized for {used:,} tokens.{advice}"
    server = "Ollama" if window.is_ollama else "The server"
    verb = "probably gives" if window.is_guess else "gives"
    gives = f"{server} {verb} the model {window.tokens:,} tokens"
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
