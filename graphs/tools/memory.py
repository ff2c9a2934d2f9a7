"""`remember`, `forget` and `recall`."""

import re
from collections.abc import Callable
from typing import Any

from langchain_core.tools import BaseTool, tool
from langgraph.runtime import get_runtime

from graphs.context import Context
from graphs.errors import Failure
from graphs.sources.memory import Memory, closest, listed
from graphs.sources.store import ToolResult
from graphs.text.terms import terms

_ASKS_TO_REMEMBER = re.compile(
    r"\b((?<!do you )remember(?! (?:wh(?:en|o|at|ere|y|ich)|how)\b)"
    r"|memori[sz]e|keep in mind|note that|make a note|(don.?t|do not|never) forget"
    r"|from now on|merke?|retiens|souviens|recuerda|lembre|ricorda|запомни)\b"
    r"|记住|記住|覚えて|기억",
    re.IGNORECASE,
)
_ASKS_TO_FORGET = re.compile(
    r"\b(?<!n.t )(?<!not )(forget|vergiss|oublie|olvida|esqueça|dimentica|забудь)\b|忘|잊어",
    re.IGNORECASE,
)
Result = tuple[str, ToolResult]


@tool(response_format="content_and_artifact")
async def remember(fact: str, replaces: str = "") -> Result:
    """Keep a fact for later threads, in the person's own words. Only when they ask you to, or
    correct one. If it makes a remembered fact untrue, copy that one into `replaces`."""
    memory = _memory()
    old = await memory.keep(fact, get_runtime(Context).context.asker, replaces)
    where = "in our direct messages" if memory.place.direct else "in this channel"
    replaced = [f"It replaces: {old.text} {old.credit}"] if old else []
    return "Stored.", ToolResult(notes=[f"Remembered {where}: {fact}", *replaced])


@tool(response_format="content_and_artifact")
async def forget(fact: str) -> Result:
    """Delete a remembered fact. Only when the person asks you to."""
    memory = _memory()
    ranked = closest(await memory.facts(), fact)
    best = [each for _, each in ranked if each.text.casefold() == fact.strip().casefold()]
    if not best and ranked and 2 * ranked[0][0] > len(set(terms(fact))):  # most of its words
        best = [each for score, each in ranked if score == ranked[0][0]]
    if not best:
        raise Failure("I remember nothing like that here. /footnote memory lists what I do.")
    if len({each.text for each in best}) > 1:
        raise Failure(f"Nothing was deleted, as several memories fit. Which one?\n{listed(best)}")
    for each in best:
        await memory.drop(each.key)
    return "Deleted.", ToolResult(notes=[f"Forgotten: {best[0].text}"])


@tool
async def recall(query: str) -> str:
    """Look through the remembered facts that are not in your instructions."""
    found = [fact for score, fact in closest(await _memory().facts(), query)[:10] if score]
    return listed(found) or "No memory has those words."


def _memory() -> Memory:
    runtime = get_runtime(Context)
    if runtime.store is None:
        raise Failure("There is no memory store here.")
    return Memory(runtime.store, runtime.context.place)


def _unless_asked(request: re.Pattern[str], share: float) -> Callable[[dict[str, Any], str], bool]:
    """Return the rule for when a call needs approval. A page can talk a model into a call.

    The call goes ahead if the person's own message asks for it and holds `share` of the fact's
    words, or if it corrects a fact. Any other waits for their approval.
    """

    def needs_approval(arguments: dict[str, Any], question: str) -> bool:
        words = set(terms(str(arguments.get("fact", ""))))
        theirs = words.intersection(terms(question))
        # They state it in these very words, and it is about the same thing as the old one.
        is_stated = theirs == words and not re.search("[?？]", question)
        if is_stated and words.intersection(terms(str(arguments.get("replaces", "")))):
            return False
        return not request.search(question) or len(theirs) < len(words) * share

    return needs_approval


remember.metadata = {"needs_approval": _unless_asked(_ASKS_TO_REMEMBER, 0.5)}
forget.metadata = {"needs_approval": _unless_asked(_ASKS_TO_FORGET, 0.2)}

TOOLS: list[BaseTool] = [remember, forget, recall]
