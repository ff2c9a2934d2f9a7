"""Driving one thread of the assistant graph. Slack and the terminal both go through here.

Every method is safe to call again with the same `key` after a crash.
"""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AnyMessage
from langchain_core.runnables import RunnableConfig
from langgraph.errors import GraphDrained
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import RunControl
from langgraph.types import Command

from graphs.assistant.state import answer_in
from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Answer, Decision, Event, Pause, Value
from graphs.models.usage import Meter

MAX_STEPS = 1000  # a backstop; the caps on a turn end a loop long before


class Waiting(Value):
    """A run that has paused. Without an `interrupt` it stands between two steps."""

    pause: Pause
    interrupt: str = ""


Outcome = Answer | Waiting


@dataclass
class Conversation:
    graph: CompiledStateGraph[Any, Context, Any, Any]
    thread_id: str
    context: Context
    listen: Callable[[Event], None] = lambda event: None
    meter: Meter = field(default_factory=Meter)

    @property
    def config(self) -> RunnableConfig:
        return {"configurable": {"thread_id": self.thread_id}}

    async def ask(self, key: str, messages: Sequence[AnyMessage]) -> Outcome:
        """Add messages, the question last, and run. Anything left unfinished is dropped."""
        return await self._run(key, {"messages": list(messages)})

    async def decide(self, key: str, waiting: Waiting, decision: Decision) -> Outcome:
        """Answer a pause. A second call must not answer the pause that follows it."""
        if waiting.interrupt:
            state = await self.graph.aget_state(self.config)
            if any(interrupt.id == waiting.interrupt for interrupt in state.interrupts):
                return await self._run(key, Command(resume={waiting.interrupt: decision.stored()}))
        return await self.resume(key)

    async def resume(self, key: str) -> Outcome:
        """Go on from the last checkpoint."""
        return await self._run(key, None)

    async def outcome(self) -> Outcome | None:
        """How the last run ended, or None if it was cut short."""
        state = await self.graph.aget_state(self.config)
        if state.interrupts:
            interrupt = state.interrupts[0]
            return Waiting(pause=Pause.model_validate(interrupt.value), interrupt=interrupt.id)
        messages = state.values.get("messages")
        return answer_in(messages[-1]) if messages else None

    async def _run(self, key: str, given: Any) -> Outcome:
        config: RunnableConfig = {
            **self.config,
            # With the same run_id as the last checkpoint, LangGraph resumes and skips the input.
            "metadata": {"run_id": key, "thread_id": self.thread_id},
            "tags": [f"thread:{self.thread_id}"],
            "callbacks": [self.meter],
            "recursion_limit": MAX_STEPS,
        }
        control, timer = self._cap()
        messages: list[AnyMessage] = []
        stream: Any = self.graph.astream(
            given,
            config,
            context=self.context,
            stream_mode=["custom", "values"],
            subgraphs=True,
            durability="sync",
            control=control,
        )
        try:
            async for namespace, mode, data in stream:
                if mode == "custom":
                    self.listen(data)
                elif not namespace:
                    messages = data.get("messages", messages)
        except GraphDrained:
            title = f"This turn has reached its limit of {control.drain_reason}. Continue?"
            return Waiting(pause=Pause(kind="continue", title=title))
        finally:
            timer.cancel()
        if outcome := (messages and answer_in(messages[-1])) or await self.outcome():
            return outcome
        raise Failure("The run ended without an answer. Ask again.")

    def _cap(self) -> tuple[RunControl, asyncio.TimerHandle]:
        """Have the run stop between two steps once it has used up its allowance."""
        settings, meter, control = self.context.settings, self.meter, RunControl()

        def weigh() -> None:
            if meter.model_calls >= settings.turn_max_model_calls:
                control.request_drain(f"{settings.turn_max_model_calls} model calls")
            elif meter.input_tokens + meter.output_tokens >= settings.turn_max_tokens:
                control.request_drain(f"{settings.turn_max_tokens:,} tokens")

        meter.on_change = weigh
        seconds = settings.turn_max_seconds
        loop = asyncio.get_running_loop()
        return control, loop.call_later(seconds, control.request_drain, f"{seconds:g} seconds")
