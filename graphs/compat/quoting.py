"""0.1's `quote` node, which goes by keywords alone. `quote_sources` took its place."""

from graphs import quotes
from graphs.research.ending import deliver
from graphs.research.state import State, Update


def quote(state: State) -> Update:
    seen = state["background"] if state["digging"] else ""
    answer = quotes.quote(state["question"], state["passages"], seen=seen)
    return deliver(answer.model_copy(update={"notes": [*answer.notes, state["quoting"]]}), state)
