"""Takes out of a thread what its asker may no longer see there, as after a guest has joined."""

from collections.abc import Sequence

from langchain_core.messages import AnyMessage, HumanMessage, RemoveMessage, ToolMessage

from graphs.assistant.extras import extras_of
from graphs.assistant.state import question, reply
from graphs.context import Context
from graphs.events import Answer
from graphs.sources.audiences import ANY, hidden_passages, passages_in, recorded, visible_tools
from graphs.sources.store import results_in

WITHHELD = "(Left out, since it rests on sources that cannot be used here.)"
CANNOT_GO_ON = (
    "This request has read sources that I may no longer use here, or Slack did not confirm that "
    "I may. Ask it again, here or in a DM."
)


async def may_hold_hidden(context: Context) -> bool:
    """Return False if the thread's record shows that it cannot, which saves reading its state."""
    allowed = await recorded(context.database, context.thread)
    return ANY in allowed or await context.visible(allowed) != allowed


async def withholding(messages: Sequence[AnyMessage], context: Context) -> list[AnyMessage]:
    """Return the writes that cut each turn with hidden sources down to its question.

    The whole turn goes, since its tool calls and its answer may repeat what it read.
    """
    hidden = set(map(id, await hidden_passages(messages, context)))
    offered = {tool.name for tool in await visible_tools(context)}
    hidden_tools = {tool.name for tool in context.tools} - offered
    visible = await context.visible(results_in(messages).audiences)
    writes = []
    for turn in _turns(messages):
        has_used = any(isinstance(m, ToolMessage) and m.name in hidden_tools for m in turn)
        has_used |= not visible.issuperset(results_in(turn).audiences)
        if has_used or not hidden.isdisjoint(map(id, passages_in(turn))):
            writes += _cut_down(turn, hidden)
    return writes


def _turns(messages: Sequence[AnyMessage]) -> list[list[AnyMessage]]:
    turns: list[list[AnyMessage]] = []
    for message in messages:
        if isinstance(message, HumanMessage) or not turns:
            turns.append([])
        turns[-1].append(message)
    return turns


def _cut_down(turn: list[AnyMessage], hidden: set[int]) -> list[AnyMessage]:
    asked, *work = turn
    extras = extras_of(asked).copy()
    extras["passages"] = [each for each in extras.get("passages", []) if id(each) not in hidden]
    extras["matches"] = []
    extras["seen"] = results_in(turn).seen  # or a watch would report it all again
    extras["notes"] = []  # they may name a document
    text = WITHHELD if "summary" in extras else str(asked.text)
    writes: list[AnyMessage] = [question(str(asked.id), text, **extras)]
    if work and "answer" in extras_of(work[-1]):
        writes.append(reply(Answer(text=WITHHELD), str(work.pop().id)))
    return [*writes, *(RemoveMessage(id=str(each.id)) for each in work)]  # type: ignore[list-item]
