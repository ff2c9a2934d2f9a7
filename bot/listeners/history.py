"""History, a step, Replay, "Edit and fork" and breakpoints."""

import re

from slack_bolt.async_app import AsyncApp

from bot.domain.kinds import Fork, SetBreakpoints
from bot.history import HistoryReader
from bot.listeners.interaction import Ack, Interaction, InvalidForm, Json
from bot.services import Bot
from bot.turns.intake import submit, submit_for_receipt
from bot.views import pause
from bot.views.blocks import View, modal, notice
from bot.views.forms import read_form
from graphs.timeline.fields import form_of, refusals
from graphs.timeline.history import departure
from graphs.timeline.steps import Step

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
        shown = _reader(form).editable(step)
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


def _reader(request: Interaction) -> HistoryReader:
    return HistoryReader(request.bot, request.thread, request.user)


async def _view(click: Interaction) -> View:
    """Return the modal that a button opens."""
    reader = _reader(click)
    await reader.require_member()
    if click.action.startswith("history"):
        return modal("History", await reader.page(before=click.detail))
    if click.action == "breakpoints":
        return await reader.breakpoints_form()
    if click.action == "step.origin":
        return await reader.origin_view(click.about, cell=click.page)
    step = await _step(click)
    if click.action.startswith("step.edit"):
        return reader.edit_form(step, click.page)
    if click.action.startswith("step.raw"):
        return reader.raw_view(step, click.page)
    return await reader.step_view(step, click.page)


async def _step(request: Interaction) -> Step:
    key, _, page = request.about.partition(" ")[2].partition("@")  # only a form's id has the page
    return await _reader(request).step(key, int(page or 0))


async def _fork(request: Interaction, step: Step, changes: Json) -> str:
    """Submit a fork at this step. Return why it does not start at once, or "" if it does."""
    await _reader(request).require_member()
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
