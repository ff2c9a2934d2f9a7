"""Driving one thread of the assistant graph. Slack and the terminal both go through here.

Every method is safe to call again with the same `key` after a crash.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, cast

from langchain_core.messages import AnyMessage, HumanMessage, RemoveMessage
from langchain_core.runnables import RunnableConfig
from langgraph.errors import GraphDrained
from langgraph.runtime import RunControl
from langgraph.types import Command

from graphs.assistant.corrections import Correction, as_settled, corrected_turn, original_id
from graphs.assistant.hidden_sources import CANNOT_GO_ON, may_hold_hidden, withholding
from graphs.assistant.narration import narrations
from graphs.assistant.outdated import with_changes, with_time
from graphs.assistant.provenance import queries_in, read_provenance
from graphs.assistant.state import answer_in, merge, this_turn
from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Answer, Decision, Event, Pause, Value
from graphs.models.usage import Meter
from graphs.nesting import INTERRUPT, Subgraph
from graphs.sources import audiences, files
from graphs.sources.store import results_in
from graphs.timeline import prompts
from graphs.timeline.breakpoints import Breakpoints, qualified
from graphs.timeline.checkpoints import Point, Saver, branch, latest
from graphs.timeline.fields import form_of
from graphs.timeline.history import Departure, History
from graphs.timeline.stamps import StampingSaver
from graphs.timeline.step_text import purpose_of, summary_of_step
from graphs.timeline.steps import Step

MAX_STEPS = 1000  # a backstop; the caps on a turn end a loop long before
STEERED = "a correction"  # the reason for which a run that is changing course is drained


class PausedRun(Value):
    """A `Pause` with the place at which its run resumes.

    Without an `interrupt`, that is between two steps.
    """

    pause: Pause
    interrupt: str = ""
    point: Point | None = None  # set at a breakpoint
    repeats_work: bool = False  # see `Context.repeats_work`


Outcome = Answer | PausedRun
Steer = Callable[["Conversation", RunControl], Awaitable[Sequence[Correction]]]
"""Gives a run that is starting the corrections to its question. It may drain it for a later one."""


@dataclass
class Conversation:
    """One thread of the assistant graph, set to run for one asker."""

    graph: Subgraph  # compiled with `breakpoints` and a checkpointer
    context: Context
    breakpoints: Breakpoints = field(default_factory=Breakpoints)
    listen: Callable[[Event], None] = lambda event: None
    meter: Meter = field(default_factory=Meter)
    steer: Steer | None = None
    _edited_queries: list[str] = field(default_factory=list)  # they count as the asker's own words

    @property
    def config(self) -> RunnableConfig:
        return {"configurable": {"thread_id": self.context.thread}}

    @property
    def history(self) -> History:
        return History(self.graph, self.context.thread, narrations=narrations())

    @property
    def _saver(self) -> Saver:
        return cast(Saver, self.graph.checkpointer)

    async def messages(self) -> list[AnyMessage]:
        return list((await self.graph.aget_state(self.config)).values.get("messages", []))

    async def ask(self, key: str, messages: Sequence[Any]) -> Outcome:
        """Add messages, the question last, and run. Anything left unfinished is dropped."""
        last = await self._saver.aget_tuple(self.config)
        stamp = last.metadata if last else {}
        if isinstance(messages[-1], HumanMessage):
            messages = [*messages[:-1], with_time(messages[-1], self.context)]
        if last and self.context.library.team_sources() and isinstance(messages[-1], HumanMessage):
            asked = await with_changes(messages[-1], await self.messages(), self.context)
            messages = [*messages[:-1], asked]
        return await self._run(
            key,
            {"messages": list(messages)},
            repeats_work=stamp.get("run_id") == key,
            author=self.context.asker.id,
            recorded=prompts.keys_in(stamp),
            asked=messages,
        )

    async def again(self, key: str) -> Outcome:
        """Run the last question afresh. Its earlier answer stays in the history."""
        if not (turn := this_turn(every := await self.messages())):
            raise Failure("There is no question to retry in this thread yet. Ask one.")
        asked = with_time(as_settled(turn[0]), self.context)
        if self.context.library.team_sources():
            asked = await with_changes(asked, every[: -len(turn)], self.context)
        messages = [*(RemoveMessage(id=str(m.id)) for m in turn[1:]), asked]
        return await self._run(key, {"messages": messages}, repeats_work=True)

    async def decide(self, key: str, waiting: PausedRun, decision: Decision) -> Outcome:
        """Answer a pause. A second call must not answer the pause that follows it."""
        # A void ticket means that an earlier attempt has acted on this decision.
        repeats_work = waiting.repeats_work or decision.ticket != self.context.ticket
        self.context = replace(self.context, answered=waiting.pause)
        if waiting.interrupt:
            state = await self.graph.aget_state(self.config)
            if any(interrupt.id == waiting.interrupt for interrupt in state.interrupts):
                # The node starts over, and must come to the same question as before.
                answer: Command[Any] = Command(resume={waiting.interrupt: decision.stored()})
                was_tried = decision.ticket != self.context.ticket and decision.choice != "reject"
                return await self._run(
                    key, answer, repeats_work=waiting.repeats_work, may_have_run=was_tried
                )
        elif self.steer and await self.steer(self, RunControl()):
            pass  # the question has been corrected, so this pause no longer matters
        elif waiting.point and (step := await self.history.pending()):
            is_edit = (step.before.metadata or {}).get("source") == "update"
            if step.start == waiting.point and decision.choice == "edit":
                await self.history.edit(step.start, decision.arguments, decision.by)
                if decision.by == self.context.asker.name:
                    self._edited_queries = queries_in(decision.arguments)
            elif step.start != waiting.point and not is_edit and await self._at_breakpoint():
                return _noting(await self._standing(), repeats_work)
        return await self._run(key, None, repeats_work=repeats_work)

    async def resume(self, key: str) -> Outcome:
        """Go on from the last checkpoint, in a fork or after a failure."""
        return await self._run(key, None, repeats_work=True)

    async def wrap_up(self, key: str = "") -> Answer | None:
        """Have a job that was cut short hand back what it has done. None if there is no such job.

        A graph offers this by setting `can_wrap_up` in its state. With `key`, only that run counts.
        """
        step = await self.history.pending()
        if not (step and step.before.values.get("can_wrap_up")):
            return None
        run = str((step.before.metadata or {}).get("run_id"))
        if key and original_id(run) != key:
            return None
        ending = replace(self, context=replace(self.context, is_stopped=True), steer=None)
        outcome = await ending.resume(run)
        return outcome if isinstance(outcome, Answer) else None

    async def branch_from(self, source: str, departure: Departure) -> None:
        """Become a fork of `source`, ready to `resume`. Whatever this thread held is replaced."""
        context, history = self.context, self.history
        point, asker = departure.point, context.asker
        self._edited_queries = queries_in(departure.changes)
        await audiences.share(context.database, source, context.thread)
        recorded = await branch(self._saver, source, point, context.thread)
        await prompts.share(context.database, source, context.thread, recorded)
        if departure.kept:
            await history.edit(point, departure.kept, departure.kept_by)
            point = await latest(self._saver, context.thread) or point
        await history.edit(point, departure.changes, asker.name, asker.id)
        if named := [file["id"] for file in results_in(await self.messages()).files]:
            await files.share(context.database, source, context.thread, named)

    async def _run(
        self,
        key: str,
        given: Any,
        *,
        repeats_work: bool,
        author: str = "",
        recorded: Iterable[str] = (),
        asked: Sequence[AnyMessage] = (),
        may_have_run: bool = False,
    ) -> Outcome:
        control = RunControl()
        if self.steer and (corrections := await self.steer(self, control)):
            given = {"messages": await self._corrected(asked, corrections, may_have_run)}
            repeats_work |= await self._is_corrected(key)
            key, author = corrections[-1].id_for(key), self.context.asker.id
        given = await self._without_hidden(given)
        context = replace(
            self.context,
            repeats_work=repeats_work or self.context.repeats_work,
            tools=await audiences.visible_tools(self.context),
            provenance=partial(
                read_provenance, self.graph, self.config, self.context, self._edited_queries
            ),
        )
        recorder = prompts.Recorder(context.database, context.thread, recorded)
        config: RunnableConfig = {
            **self.config,
            # With the same run_id as the last checkpoint, LangGraph resumes and skips the input.
            "metadata": {"run_id": key, "thread_id": context.thread, "author": author},
            "tags": [f"thread:{context.thread}"],
            "callbacks": [self.meter, recorder],
            "recursion_limit": MAX_STEPS,
        }
        graph = self.graph.copy({"checkpointer": StampingSaver(self._saver, self.meter, recorder)})
        outcome = await self._stream(graph, given, config, context, control)
        return _noting(outcome, context.repeats_work)

    async def _without_hidden(self, given: Any) -> Any:
        """Return a run's input with the writes that remove what the asker may no longer see.

        A run that goes on from the middle cannot do without what it has read, so it is refused.
        """
        if not await may_hold_hidden(self.context):
            return given
        messages = await self.messages()
        if isinstance(given, dict):
            writes = await withholding(merge(messages, [given["messages"]]), self.context)
            return {"messages": [*given["messages"], *writes]}
        step = await self.history.pending()
        in_step = await audiences.hidden_passages(step and step.before.values, self.context)
        if in_step or await withholding(messages, self.context):
            raise Failure(CANNOT_GO_ON)
        return given

    async def _corrected(
        self, asked: Sequence[AnyMessage], corrections: Sequence[Correction], may_have_run: bool
    ) -> list[Any]:
        """Return the input for a corrected question, even if the original was never stored."""
        turn = this_turn(await self.messages())
        if asked and not (turn and original_id(str(turn[0].id)) == asked[-1].id):
            return [*asked[:-1], *corrected_turn(asked[-1:], corrections, self.context)]
        unfinished = await self.history.pending()
        return [
            *asked[:-1],
            *corrected_turn(turn, corrections, self.context, unfinished, may_have_run=may_have_run),
        ]

    async def _is_corrected(self, key: str) -> bool:
        """Return True if the run with this key has changed course before."""
        last = await self._saver.aget_tuple(self.config)
        run = str(last.metadata.get("run_id", "")) if last else ""
        return run != key and original_id(run) == key

    async def _stream(
        self,
        graph: Subgraph,
        given: Any,
        config: RunnableConfig,
        context: Context,
        control: RunControl,
    ) -> Outcome:
        lift_caps = self._cap(control)
        values: dict[str, Any] = {}
        stream: Any = graph.astream(
            given,
            config,
            context=replace(context, lift_caps=lift_caps),
            stream_mode=["custom", "values"],
            subgraphs=True,
            durability="sync",
            control=control,
        )
        try:
            async for namespace, mode, data in stream:
                if mode == "custom":
                    if control.drain_reason != STEERED:  # or it is about the old question
                        self.listen(data)
                elif not namespace:
                    values |= data
        except GraphDrained:
            title = f"This turn has reached its limit of {control.drain_reason}. Continue?"
            return PausedRun(pause=Pause(kind="continue", title=title))
        finally:
            lift_caps()
        # From the run itself: the stored state keeps a subgraph's interrupt after it is answered.
        for interrupt in values.get(INTERRUPT, ()):
            return PausedRun(pause=Pause.model_validate(interrupt.value), interrupt=interrupt.id)
        messages = values.get("messages")
        return (answer_in(messages[-1]) if messages else None) or await self._standing()

    async def _standing(self) -> Outcome:
        """Return the breakpoint at which a run rests, or the answer that it had already given."""
        history = self.history
        if step := await history.pending():
            return PausedRun(pause=await _pause_before(step, history), point=step.start)
        if (messages := await self.messages()) and (answer := answer_in(messages[-1])):
            return answer
        raise Failure("The run ended without an answer. Ask again.")

    async def _at_breakpoint(self) -> bool:
        history = self.history
        if (step := await history.pending()) is None:
            return False
        last = qualified(step.start.namespace, await history.producer(step.start))
        coming = qualified(step.start.namespace, step.node)
        return self.breakpoints.stops_before(coming) or last in self.breakpoints.after

    def _cap(self, control: RunControl) -> Callable[[], None]:
        """Have the run stop between two steps once it reaches a cap. Returns what lifts them."""
        settings, meter = self.context.settings, self.meter

        def weigh() -> None:
            if meter.model_calls >= settings.turn_max_model_calls:
                control.request_drain(f"{settings.turn_max_model_calls} model calls")
            elif meter.tokens >= settings.turn_max_tokens:
                control.request_drain(f"{settings.turn_max_tokens:,} tokens")

        meter.on_change = weigh
        seconds = settings.turn_max_seconds
        loop = asyncio.get_running_loop()
        timer = loop.call_later(seconds, control.request_drain, f"{seconds:g} seconds")

        def lift() -> None:
            meter.on_change = None
            timer.cancel()

        return lift


async def _pause_before(step: Step, history: History) -> Pause:
    done = ""
    async with aclosing(history.steps()) as steps:
        async for last in steps:
            if last.after:
                done = summary_of_step(last, 600)
                break
    return Pause(
        kind="step",
        title=f"Next: {step.name}",
        heading=f"Next step: {purpose_of(step)}",
        text=done,
        arguments={field.name: field.value for field in step.inputs},
        form=form_of(step.inputs),
    )


def _noting(outcome: Outcome, repeats_work: bool) -> Outcome:
    """Note `repeats_work` on a pause, for the run that answers it."""
    if isinstance(outcome, PausedRun):
        return outcome.model_copy(update={"repeats_work": repeats_work})
    return outcome
