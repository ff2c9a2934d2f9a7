"""History, a step, Replay, "Edit and fork" and breakpoints."""

import json
import re
from collections.abc import Sequence
from contextlib import aclosing, suppress
from dataclasses import replace

from langchain_core.messages import AnyMessage
from slack_bolt.async_app import AsyncApp

from bot.domain.kinds import Fork, SetBreakpoints
from bot.domain.thread import Thread
from bot.engine import assistant
from bot.listeners.interaction import Ack, Interaction, InvalidForm, Json
from bot.services import Bot
from bot.slack.api import SlackRefused
from bot.slack.channels.access import MOST_MEMBERS, Access
from bot.store.threads import ThreadRecord
from bot.turns.intake import submit, submit_for_receipt
from bot.views import history, pause
from bot.views.blocks import PAGE_CHARS, Block, View, modal, notice
from bot.views.forms import read_form
from graphs.assistant.conversation import Conversation
from graphs.assistant.narration import narrations
from graphs.assistant.state import answer_in, this_turn
from graphs.errors import Failure
from graphs.timeline.breakpoints import Breakpoints, nodes_of, titles_of
from graphs.timeline.fields import form_of, refusals
from graphs.timeline.history import departure
from graphs.timeline.step_text import prompts_told, raw_state
from graphs.timeline.steps import Step

OUTSIDER = "Only someone in this conversation can open its history."
NO_ORIGIN = "The step that made that cell is no longer stored."
NO_CALLS = "The calls for this cell were not recorded. A crash loses those of the step under way."
REPLAYING = "Replaying in a new thread. This thread has the link."
QUEUED = "That is queued behind what is running in this thread. The link will be posted there."
REFUSED = "Too many requests are waiting in this thread. Try again when I have caught up."
_OPENS_A_MODAL = re.compile(r"^(breakpoints|step|(history|step\.(page|raw|edit|origin))(\.\w+)?)$")


def register(app: AsyncApp, bot: Bot) -> None:
    @app.action(_OPENS_A_MODAL)
    async def on_open(ack: Ack, body: Json) -> None:
        click = Interaction(bot, body)
        click.show(_view(click))
        await ack()

    @app.action("step.replay")
    async def on_replay(ack: Ack, body: Json) -> None:
        click = Interaction(bot, body)
        delay = await _fork(click, await _step(click), {})
        click.show(notice(delay or REPLAYING))
        await ack()

    @app.view("step.edit")
    async def on_edit(ack: Ack, body: Json) -> None:
        form = Interaction(bot, body)
        step = await _step(form)
        shown = _editable(bot, step)
        values, errors = read_form(form_of(step.fields), shown, form.entered)
        if errors := errors or refusals(shown, values):
            raise InvalidForm(errors)
        changes = {name: value for name, value in values.items() if value != shown[name]}
        if delay := await _fork(form, step, changes):
            await ack(response_action="update", view=notice(delay))
        else:
            await ack()

    @app.view("breakpoints")
    async def on_breakpoints(ack: Ack, body: Json) -> None:
        form = Interaction(bot, body)
        chosen = pause.read_breakpoints(form.entered)
        await submit(bot, SetBreakpoints(thread=form.thread, user=form.user, breakpoints=chosen))
        await ack()


async def page(bot: Bot, thread: Thread, user: str, before: str = "") -> list[Block]:
    """Return a page of History: the newest steps, or those before a checkpoint."""
    past = (await _open(bot, thread, user)).history
    steps: list[Step] = []
    async with aclosing(past.steps(before)) as found:
        async for step in found:
            steps.append(step)
            if len(history.steps_that_fit(steps)) < len(steps):
                break
    branches = [] if before else await _branches(bot, thread, user)
    question = await past.question_at(history.steps_that_fit(steps)[-1].start) if steps else ""
    hide = bot.settings.without_secrets
    return history.page(thread, steps, branches, hide, is_first=not before, question=question)


async def _view(click: Interaction) -> View:
    """Return the modal that a button opens."""
    bot, thread, hide = click.bot, click.thread, click.bot.settings.without_secrets
    await _require_member(click)
    if click.action.startswith("history"):
        return modal("History", await page(bot, thread, click.user, click.detail))
    if click.action == "breakpoints":
        record = await bot.threads.get(thread)
        chosen = record.breakpoints if record else Breakpoints()
        titles = titles_of(assistant(), narrations())
        return pause.breakpoints_form(nodes_of(assistant()), chosen, thread, titles)
    if click.action == "step.origin":
        return await _origin_view(click)
    step = await _step(click)
    if click.action.startswith("step.edit"):
        step = replace(step, page=click.page)
        return history.edit_form(thread, step, _editable(bot, step))
    if click.action.startswith("step.raw"):
        return history.raw_view(thread, step, hide(raw_state(step)), click.page)
    prompts = hide(await prompts_told(step, bot.database))
    return history.step_view(thread, step, prompts, click.page, hide)


async def _origin_view(click: Interaction) -> View:
    """Return the step that made a job's cell, at the last page of prompts that names the cell."""
    bot, thread, hide = click.bot, click.thread, click.bot.settings.without_secrets
    past = (await _open(bot, thread, click.user)).history
    record = await bot.ledger.get(click.about)
    answer = record.ending.answer if record and record.ending else None
    claims, number = answer.claims if answer else [], click.page
    origin = claims[number].origin if number < len(claims) else None
    if origin is None:
        raise Failure(NO_ORIGIN)
    async with aclosing(past.steps()) as steps:
        step = await anext((one async for one in steps if one.start.id == origin.checkpoint), None)
    if step is None:
        raise Failure(NO_ORIGIN)
    prompts = hide(await prompts_told(step, bot.database))
    if (position := prompts.rfind(hide(origin.words))) < 0:
        return history.step_view(thread, step, NO_CALLS if prompts else "", 0, hide)
    return history.step_view(thread, step, prompts, position // PAGE_CHARS, hide)


async def _open(bot: Bot, thread: Thread, user: str) -> Conversation:
    """Return a thread for reading. Raises `Failure` unless `user` may see all that it has used."""
    await Access(bot.workspace, thread, user).require_history()
    return bot.engine.conversation(thread.id, await bot.people.get(user), thread.place)


async def _step(request: Interaction) -> Step:
    conversation = await _open(request.bot, request.thread, request.user)
    key, _, page = request.about.partition(" ")[2].partition("@")  # only a form's id has the page
    return replace(await conversation.history.step(key), page=int(page or 0))


async def _fork(request: Interaction, step: Step, changes: Json) -> str:
    """Submit a fork at this step. Return why it does not start at once, or "" if it does."""
    await _require_member(request)
    view = request.body["view"]
    turn = Fork(
        thread=request.thread,
        user=request.user,
        departure=departure(step, changes),
        view=f"{view['id']}/{view['hash']}",
    )
    receipt = await submit_for_receipt(request.bot, turn)
    if receipt.is_refused:
        return REFUSED
    return QUEUED if receipt.ahead else ""


def _editable(bot: Bot, step: Step) -> Json:
    """Return the values that a fork may change, by name, with any secret masked."""
    values = json.dumps({field.name: field.value for field in step.fields})
    return dict(json.loads(bot.settings.without_secrets(values)))


async def _branches(bot: Bot, thread: Thread, user: str) -> list[history.Branch]:
    """Return the original, this thread and the newest forks, if it has been forked at all."""
    family = await bot.threads.branches(thread)
    if len(family) < 2:
        return []
    ranked = sorted(family, key=lambda t: (bool(t.family), t.thread != thread, -t.branch))
    shown = ranked[: history.MOST_BRANCHES]
    return [await _branch(bot, record, user) for record in family if record in shown]


async def _branch(bot: Bot, record: ThreadRecord, user: str) -> history.Branch:
    turn: Sequence[AnyMessage] = []
    editors: list[str] = []
    with suppress(Failure):  # a branch may have used a source that is closed to them
        conversation = await _open(bot, record.thread, user)
        turn = this_turn(await conversation.messages())
        editors = await conversation.history.editors()
    answer = answer_in(turn[-1]) if turn else None
    hide = bot.settings.without_secrets
    return history.Branch(
        thread=record.thread,
        url=bot.me.link(record.thread),
        title=hide(turn[0].text if turn else record.title),
        answer=hide(answer.text.replace("**", "") if answer else ""),
        is_original=not record.family,
        number=record.branch,
        editors=editors,
    )


async def _require_member(request: Interaction) -> None:
    """Raise unless they are in the thread's conversation.

    Anyone can preview a public channel, and a modal stays open after someone leaves.
    """
    bot, thread = request.bot, request.thread
    if thread.place.direct:
        record = await bot.threads.get(thread)
        members = [record.owner] if record else [request.user]
    else:
        try:
            members = await bot.slack.pages(
                "conversations.members", "members", MOST_MEMBERS, channel=thread.channel
            )
        except SlackRefused as error:
            if await bot.threads.has_the_floor(thread, request.user, anyway=True):
                return  # they have asked something in this very thread
            raise Failure(
                f"I cannot tell who is in this channel ({error.code}). Run footnote doctor."
            ) from None
    if request.user not in members:
        raise Failure(OUTSIDER)
