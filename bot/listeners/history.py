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
from bot.listeners.interaction import Ack, Interaction, Json
from bot.services import Bot
from bot.settings import Settings
from bot.slack.api import SlackRefused
from bot.slack.channels.access import Access
from bot.store.ledger import Receipt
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
BUTTONS = re.compile(
    r"^(history(\.\w+)?|step(\.page\.\w+|\.raw(\.\w+)?|\.edit(\.\w+)?|\.replay|\.origin)?|breakpoints)$"
)


def register(app: AsyncApp, bot: Bot) -> None:
    @app.action(BUTTONS)
    async def on_button(ack: Ack, body: Json) -> None:
        click = Interaction(bot, body)
        if click.action == "step.replay":
            receipt = await _fork(click, await _step(click), {})
            click.show(notice(_delay(receipt) or REPLAYING))
        else:
            click.show(_view(click))
        await ack()

    @app.view("step.edit")
    async def on_edit(ack: Ack, body: Json) -> None:
        form = Interaction(bot, body)
        step = await _step(form)
        shown = _editable(bot.settings, step)
        values, errors = read_form(form_of(step.fields), shown, form.entered)
        if errors := errors or refusals(shown, values):
            await ack(response_action="errors", errors=errors)
            return
        if delay := _delay(await _fork(form, step, values)):
            await ack(response_action="update", view=notice(delay))
        else:
            await ack()

    @app.view("breakpoints")
    async def on_breakpoints(ack: Ack, body: Json) -> None:
        form = Interaction(bot, body)
        before, after = (
            tuple(option["value"] for option in form.entered[name][name]["selected_options"] or ())
            for name in ("before", "after")
        )
        chosen = Breakpoints(before=before, after=after)
        await submit(bot, SetBreakpoints(thread=form.thread, user=form.user, breakpoints=chosen))
        await ack()


async def page(bot: Bot, thread: Thread, user: str, before: str = "") -> list[Block]:
    await Access(bot.workspace, thread, user).require_history()
    steps: list[Step] = []
    past = (await _conversation(bot, thread, user)).history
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
    bot, thread = click.bot, click.thread
    await _require_member(click)
    if click.action.startswith("history"):
        return modal("History", await page(bot, thread, click.user, click.place_in_list))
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
        return history.edit_form(thread, step, _editable(bot.settings, step))
    hide = bot.settings.without_secrets
    if click.action.startswith("step.raw"):
        return history.raw_view(thread, step, hide(raw_state(step)), click.page)
    text = await prompts_told(step, bot.engine.context.database)
    return history.step_view(thread, step, hide(text), click.page, hide)


async def _origin_view(click: Interaction) -> View:
    """The step that made one cell of a job, at the last page of its prompts that names the cell."""
    bot, thread, hide = click.bot, click.thread, click.bot.settings.without_secrets
    await Access(bot.workspace, thread, click.user).require_history()
    record = await bot.ledger.get(click.about)
    answer = record and record.ending and record.ending.answer
    claims = answer.claims if answer else []
    if not (origin := claims[click.page].origin if claims[click.page :] else None):
        raise Failure(NO_ORIGIN)
    async with aclosing((await _conversation(bot, thread, click.user)).history.steps()) as steps:
        step = await anext((one async for one in steps if one.start.id == origin.checkpoint), None)
    if step is None:
        raise Failure(NO_ORIGIN)
    text = hide(await prompts_told(step, bot.engine.context.database))
    if text and (place := text.rfind(hide(origin.words))) >= 0:
        return history.step_view(thread, step, text, place // PAGE_CHARS, hide)
    return history.step_view(thread, step, text and NO_CALLS, 0, hide)


async def _conversation(bot: Bot, thread: Thread, user: str) -> Conversation:
    return bot.engine.conversation(thread.id, await bot.people.get(user), thread.place)


async def _step(request: Interaction) -> Step:
    await Access(request.bot.workspace, request.thread, request.user).require_history()
    conversation = await _conversation(request.bot, request.thread, request.user)
    key, _, page = request.about.partition(" ")[2].partition("@")  # only a form's has the page
    return replace(await conversation.history.step(key), page=int(page or 0))


async def _fork(request: Interaction, step: Step, values: Json) -> Receipt:
    await _require_member(request)
    shown, view = _editable(request.bot.settings, step), request.body["view"]
    leaving = departure(
        step, {name: value for name, value in values.items() if value != shown[name]}
    )
    turn = Fork(
        thread=request.thread,
        user=request.user,
        departure=leaving,
        view=f"{view['id']}/{view['hash']}",
    )
    return await submit_for_receipt(request.bot, turn)


def _delay(receipt: Receipt) -> str:
    """Why a replay or a fork does not start at once. Empty if it does."""
    return REFUSED if receipt.is_refused else QUEUED if receipt.ahead else ""


def _editable(settings: Settings, step: Step) -> Json:
    values = json.dumps({field.name: field.value for field in step.fields})
    return dict(json.loads(settings.without_secrets(values)))


async def _branches(bot: Bot, thread: Thread, user: str) -> list[history.Branch]:
    """The original, this thread and the newest forks, each with its latest question and answer."""
    family = await bot.threads.branches(thread)
    ranked = sorted(family, key=lambda t: (bool(t.family), t.thread != thread, -t.branch))
    shown = ranked[: history.MOST_BRANCHES] if len(family) > 1 else []
    branches = []
    for record in sorted(shown, key=family.index):
        turn: Sequence[AnyMessage] = []
        editors: list[str] = []
        with suppress(Failure):  # a branch may have used a source that is closed to them
            await Access(bot.workspace, record.thread, user).require_history()
            conversation = await _conversation(bot, record.thread, user)
            turn = this_turn(await conversation.messages())
            editors = await conversation.history.editors()
        answer = answer_in(turn[-1]) if turn else None
        branch = history.Branch(
            title=bot.settings.without_secrets(turn[0].text if turn else record.title),
            answer=bot.settings.without_secrets(answer.text.replace("**", "") if answer else ""),
            url=bot.me.link(record.thread),
            is_original=not record.family,
            is_here=record.thread == thread,
            number=record.branch,
            editors=editors,
        )
        branches.append(branch)
    return branches


async def _require_member(request: Interaction) -> None:
    """Anyone can preview a public channel, and a modal stays open after someone leaves."""
    bot, thread = request.bot, request.thread
    if thread.place.direct:
        record = await bot.threads.get(thread)
        members = [record.owner] if record else [request.user]
    else:
        try:
            members = await bot.slack.pages(
                "conversations.members", "members", 50_000, channel=thread.channel
            )
        except SlackRefused as error:
            if await bot.threads.has_the_floor(thread, request.user, anyway=True):
                return  # they have asked something in this very thread
            raise Failure(
                f"I cannot tell who is in this channel ({error.code}). Run footnote doctor."
            ) from None
    if request.user not in members:
        raise Failure(OUTSIDER)
