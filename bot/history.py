"""Reads a thread's past for one person, as the pages and modals of History."""

import json
from collections.abc import Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.messages import AnyMessage

from bot.domain.thread import Thread
from bot.engine import assistant
from bot.services import Bot
from bot.slack.api import SlackRefused
from bot.slack.channels.access import MOST_MEMBERS, Access
from bot.store.threads import ThreadRecord
from bot.views import history as views
from bot.views import pause
from bot.views.blocks import PAGE_CHARS, Block, View
from graphs.assistant.conversation import Conversation
from graphs.assistant.narration import narrations
from graphs.assistant.state import answer_in, this_turn
from graphs.errors import Failure
from graphs.timeline.breakpoints import Breakpoints, nodes_of, titles_of
from graphs.timeline.step_text import prompts_told, raw_state
from graphs.timeline.steps import Step

OUTSIDER = "Only someone in this conversation can open its history."
NO_ORIGIN = "The step that made that cell is no longer stored."
NO_CALLS = "The calls for this cell were not recorded. A crash loses those of the step under way."


@dataclass(frozen=True)
class HistoryReader:
    """Reads one thread, with secrets masked.

    Reading its steps raises `Failure` unless `user` may see all that the thread has used.
    """

    bot: Bot
    thread: Thread
    user: str

    async def require_member(self) -> None:
        """Raise unless the person is in the thread's conversation.

        Anyone can preview a public channel, and a modal stays open after someone leaves.
        """
        bot, thread = self.bot, self.thread
        if thread.place.direct:
            record = await bot.threads.get(thread)
            members = [record.owner] if record else [self.user]
        else:
            try:
                members = await bot.slack.pages(
                    "conversations.members", "members", MOST_MEMBERS, channel=thread.channel
                )
            except SlackRefused as error:
                if await bot.threads.has_the_floor(thread, self.user, anyway=True):
                    return  # they have asked something in this very thread
                raise Failure(
                    f"I cannot tell who is in this channel ({error.code}). Run footnote doctor."
                ) from None
        if self.user not in members:
            raise Failure(OUTSIDER)

    async def page(self, before: str = "") -> list[Block]:
        """Return a page of History: the newest steps, or those before a checkpoint."""
        past = (await self._open()).history
        steps: list[Step] = []
        async with aclosing(past.steps(before)) as found:
            async for step in found:
                steps.append(step)
                if len(views.steps_that_fit(steps)) < len(steps):
                    break
        branches = [] if before else await self._branches()
        question = await past.question_at(views.steps_that_fit(steps)[-1].start) if steps else ""
        return views.page(
            self.thread, steps, branches, self._mask, is_first=not before, question=question
        )

    async def step(self, key: str, page: int = 0) -> Step:
        return replace(await (await self._open()).history.step(key), page=page)

    def editable(self, step: Step) -> dict[str, Any]:
        """Return the values that a fork may change, by name."""
        values = json.dumps({field.name: field.value for field in step.fields})
        return dict(json.loads(self._mask(values)))

    def edit_form(self, step: Step, page: int) -> View:
        step = replace(step, page=page)
        return views.edit_form(self.thread, step, self.editable(step))

    def raw_view(self, step: Step, page: int) -> View:
        return views.raw_view(self.thread, step, self._mask(raw_state(step)), page)

    async def step_view(self, step: Step, page: int) -> View:
        return views.step_view(self.thread, step, await self._prompts(step), page, self._mask)

    async def origin_view(self, turn_id: str, cell: int) -> View:
        """Return the step that made a job's cell, at the last page of prompts that names it."""
        past = (await self._open()).history
        record = await self.bot.ledger.get(turn_id)
        answer = record.ending.answer if record and record.ending else None
        claims = answer.claims if answer else []
        origin = claims[cell].origin if cell < len(claims) else None
        if origin is None:
            raise Failure(NO_ORIGIN)
        async with aclosing(past.steps()) as steps:
            makers = (each async for each in steps if each.start.id == origin.checkpoint)
            step = await anext(makers, None)
        if step is None:
            raise Failure(NO_ORIGIN)
        prompts = await self._prompts(step)
        if (position := prompts.rfind(self._mask(origin.words))) < 0:
            return views.step_view(self.thread, step, NO_CALLS if prompts else "", 0, self._mask)
        return views.step_view(self.thread, step, prompts, position // PAGE_CHARS, self._mask)

    async def breakpoints_form(self) -> View:
        record = await self.bot.threads.get(self.thread)
        chosen = record.breakpoints if record else Breakpoints()
        titles = titles_of(assistant(), narrations())
        return pause.breakpoints_form(nodes_of(assistant()), chosen, self.thread, titles)

    def _mask(self, text: str) -> str:
        return self.bot.settings.without_secrets(text)

    async def _open(self) -> Conversation:
        bot, thread = self.bot, self.thread
        await Access(bot.workspace, thread, self.user).require_history()
        return bot.engine.conversation(thread.id, await bot.people.get(self.user), thread.place)

    async def _prompts(self, step: Step) -> str:
        return self._mask(await prompts_told(step, self.bot.database))

    async def _branches(self) -> list[views.Branch]:
        """Return the original, this thread and the newest forks, if it has been forked at all."""
        family = await self.bot.threads.branches(self.thread)
        if len(family) < 2:
            return []
        ranked = sorted(family, key=lambda t: (bool(t.family), t.thread != self.thread, -t.branch))
        shown = ranked[: views.MOST_BRANCHES]
        return [await self._branch(record) for record in family if record in shown]

    async def _branch(self, record: ThreadRecord) -> views.Branch:
        turn: Sequence[AnyMessage] = []
        editors: list[str] = []
        with suppress(Failure):  # a branch may have used a source that is closed to them
            conversation = await replace(self, thread=record.thread)._open()
            turn = this_turn(await conversation.messages())
            editors = await conversation.history.editors()
        answer = answer_in(turn[-1]) if turn else None
        return views.Branch(
            thread=record.thread,
            url=self.bot.me.link(record.thread),
            title=self._mask(turn[0].text if turn else record.title),
            answer=self._mask(answer.text.replace("**", "") if answer else ""),
            is_original=not record.family,
            number=record.branch,
            editors=editors,
        )
