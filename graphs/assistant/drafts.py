"""Whether the assistant's reply is checked, and against what."""

import re
from collections.abc import Iterator, Sequence

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

from graphs.assistant.evidence import citable
from graphs.assistant.prompts import OLD_RESULT_CHARS, transcript
from graphs.assistant.state import State, this_turn
from graphs.check.inputs import CONVERSATION_CHARS, CheckInput
from graphs.context import Context
from graphs.evidence import Passage
from graphs.sources.memory import Fact
from graphs.sources.passages import key_of
from graphs.sources.store import cited_lately, results_in
from graphs.text.terms import terms

EARLIER_MESSAGES = 20
MAX_COURTESY_CHARS = 160

# A word that is missing here costs one call, and never a check.
_COURTESIES = """
thanks thank thx ty cheers ta ok okay great good nice cool perfect brilliant awesome lovely helpful
helps useful appreciated got understood noted makes sense lot very really all just needed hi hello
hey morning bye footnote pray thumbsup 1 danke vielen dank super merci beaucoup gracias muchas
obrigado obrigada grazie bedankt tack спасибо 谢谢 謝謝 多谢 好的 ありがとうございます 감사합니다
"""
_COURTEOUS_TERMS = frozenset(terms(_COURTESIES))


def has_sources(messages: Sequence[AnyMessage], context: Context) -> bool:
    """Return True if the writer has seen sources. A small model is shown only this turn's."""
    shown = messages if context.profile.is_capable else this_turn(messages)
    found = results_in(shown)
    return bool(found.passages or found.matches or cited_lately(shown))


def needs_check(
    reply: str, messages: Sequence[AnyMessage], facts: Sequence[Fact], context: Context
) -> bool:
    """Return True for any reply in a thread with sources, or one that tells a remembered fact."""
    turn = this_turn(messages)
    if len(turn) == 1 and _is_courtesy(turn[0].text, reply):
        return False
    if has_sources(messages, context):
        return True
    if not context.profile.has_judge or any(one.name in ("remember", "forget") for one in turn):
        return False
    said = set(terms(reply))
    return any(2 * len(said & (told := set(terms(one.text)))) > len(told) for one in facts)


def _is_courtesy(message: str, reply: str) -> bool:
    """Return True for thanks or a greeting, answered briefly and with no figure or citation."""
    words = set(terms(message))
    is_polite = words <= _COURTEOUS_TERMS and bool(words or not re.search(r"\w", message))
    asks = bool(re.search("[?？]", message))
    return (
        is_polite and not asks and len(reply) <= MAX_COURTESY_CHARS and not re.search(r"\d", reply)
    )


def check_input(state: State, context: Context) -> CheckInput:
    messages = state["messages"]
    turn, passages = this_turn(messages), citable(messages, context)
    earlier = messages[: len(messages) - len(turn)][-EARLIER_MESSAGES:]
    given = [
        *(file["layout"] for file in results_in(messages).files if file["layout"]),
        *(result[:OLD_RESULT_CHARS] for result in _results(earlier)),
        *_results(turn),
        *state.get("sums", []),
    ]
    return CheckInput(
        state["draft"],
        passages,
        question=turn[0].text,
        conversation=transcript(earlier)[-CONVERSATION_CHARS:],
        given=list(dict.fromkeys(given)),
        today=context.today,
        asker=context.asker.name,
        allows_general=True,
        has_memories=True,
        searches=_searches([*earlier, *turn], passages),
    )


def _results(messages: Sequence[AnyMessage]) -> Iterator[str]:
    """Yield the results of tools that gave no passages, with the working of a calculation."""
    for message in messages:
        found = results_in([message])
        if isinstance(message, ToolMessage) and message.status == "success" and not found.passages:
            working, text = "\n".join(found.calculations), message.text
            yield working if working.endswith(text) else f"{working}\n{text}".strip()


def _searches(messages: Sequence[AnyMessage], passages: Sequence[Passage]) -> dict[str, list[int]]:
    """Return each thing that was looked for, with the numbers of its results, the best first."""
    numbers = {key_of(passage): number for number, passage in enumerate(passages, 1)}
    asked = {
        call["id"]: call["args"].get("query") or call["args"].get("question")
        for message in messages
        if isinstance(message, AIMessage)
        for call in message.tool_calls
    }
    searches = {}
    for message in messages:
        result = results_in([message])
        found = [*result.matches, *result.passages]
        if isinstance(message, ToolMessage):
            query = message.status == "success" and asked.get(message.tool_call_id)
        else:
            query = found and message.text  # a question is looked up in the index and the files
        if query:
            searches[str(query)] = [numbers[key] for key in map(key_of, found) if key in numbers]
    return searches
