"""A small model's first step. It will not call tools when told to, but it fills in a form."""

from collections.abc import Sequence
from typing import Literal

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage
from langchain_core.tools import BaseTool
from pydantic import BaseModel

from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Answer
from graphs.offline.shortcuts import request
from graphs.sources.search import strong_matches
from graphs.text.terms import terms
from graphs.tools.arithmetic import calculate

INSTRUCTIONS = """\
You are Footnote, a chat bot. Sort the last message, in JSON.
maths: it needs arithmetic. Work it out briefly in text, then give the last step as expression.
lookup: it asks about the world. Do not answer: put the question in text, clear on its own.
chat: small talk, writing, translating, or about this conversation. Put your reply in text.
"4 pots at $6, what is left of $50?" {"kind": "maths", "text": "The pots cost 4*6 = 24.", \
"expression": "50 - 4*6"}
"Which river runs through Prague?" {"kind": "lookup", "text": "Which river runs through Prague?", \
"expression": ""}
"Hi there" {"kind": "chat", "text": "Hello! How can I help?", "expression": ""}"""
NOT_CALCULATED = "The model worked this out itself, so check its arithmetic."
_QUESTION_MARKS = ("?", "？")


class Triage(BaseModel):
    kind: Literal["maths", "lookup", "chat"]
    text: str
    expression: str


def tools_named(question: str, context: Context) -> list[BaseTool]:
    """Return the tools that a question asks for. Each costs a small model seconds of reading."""
    words = set(terms(question))
    return [
        tool
        for tool in context.tools
        if tool.metadata and words.issuperset(terms(tool.name.replace("_", " ")))
    ]


async def triage(
    messages: Sequence[AnyMessage], asked: list[BaseMessage], specialist: str, context: Context
) -> AIMessage | Answer:
    """Have the model sort the message in one call. Code words the result of a sum."""
    form = await context.models.structured(Triage, asked)
    if form is None or form.kind == "lookup":
        is_first = len(messages) == 1  # then it stands alone, and is best in the person's words
        question = (
            form.text if form and form.text.endswith(_QUESTION_MARKS) and not is_first else ""
        )
        return request(specialist, {"question": question or messages[-1].text})
    if form.kind == "chat":
        # The model has not seen the sources, and would make up what they answer.
        if await _sources_answer(messages[-1].text, context):
            return request(specialist, {"question": messages[-1].text})
        return Answer(text=form.text or "…")
    expression = form.expression.partition("=")[0].strip()
    try:
        calculate(expression)
    except Failure:
        return Answer(text=f"{form.text} {form.expression}".strip(), notes=[NOT_CALCULATED])
    return request("calculate", {"expression": expression})


async def _sources_answer(message: str, context: Context) -> bool:
    """Return True for a question that the team's sources very likely answer."""
    is_question = message.rstrip().endswith(_QUESTION_MARKS)
    return is_question and bool(await strong_matches(message, context))
