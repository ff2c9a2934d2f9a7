"""Rebuilding a step's prompts, by running its node as far as its first call to a model."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.graph import START, StateGraph

from graphs.context import Context
from graphs.nesting import Subgraph, graphs_in
from graphs.timeline.steps import Step
from graphs.timeline.wording import in_full, said


class Rehearsed(Exception):
    """Raised in place of a model's reply."""


async def account_of(step: Step, graph: Subgraph, context: Context) -> str:
    """All of a step, as plain text."""
    parts = {
        "CAME OUT": in_full(step.result) if step.after else "It has not finished.",
        "PROMPTS (rebuilt, without memories)": "\n\n---\n\n".join(
            await prompts_of(step, graph, context)
        ),
        "WENT IN": in_full(step.given) if step.given else "",
    }
    return "\n\n".join(f"{title}\n{text}" for title, text in parts.items() if text)


async def prompts_of(step: Step, graph: Subgraph, context: Context) -> list[str]:
    """The node gets no store, so memories stay out of the prompts."""
    # A draft may have been written ahead, during the step before, which then has its tokens.
    if not step.cost("model_calls") and not step.result.get("draft"):
        return []
    prompts: list[str] = []

    def overhear(messages: list[BaseMessage]) -> None:
        prompts.append("\n\n".join(f"[{message.type}]\n{said(message)}" for message in messages))
        raise Rehearsed

    owner: Any = graphs_in(graph)[step.start.namespace]
    alone = StateGraph(owner.builder.state_schema, context_schema=Context)
    alone.add_node(step.node, owner.builder.nodes[step.node].runnable)
    alone.add_edge(START, step.node)
    context = replace(context, models=context.models.overheard(overhear), now=step.at)
    with suppress(Rehearsed):
        await alone.compile(checkpointer=False).ainvoke(step.given, context=context)
    return prompts
