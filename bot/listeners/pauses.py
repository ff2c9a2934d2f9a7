"""The buttons and forms of a pause."""

import re

from slack_bolt.async_app import AsyncApp

from bot.domain.kinds import Decide, decision_key
from bot.domain.lifecycle import Stage
from bot.listeners.interaction import Ack, Interaction, InvalidForm, Json
from bot.services import Bot
from bot.store.pauses import PauseRecord
from bot.turns.handlers.pauses import may_decide
from bot.turns.intake import submit
from bot.views import notices, pause
from bot.views.forms import read_form
from graphs.errors import Failure
from graphs.events import Choice, Decision
from graphs.timeline.fields import refusals

CHOICES: dict[str, Choice] = {
    "pause.approve": "approve",
    "pause.continue": "continue",
    "pause.finish": "finish",
    "pause.stop": "reject",
}
DONE: dict[Choice, str] = {
    "approve": "approved it",
    "edit": "edited it and let it run",
    "reject": "turned it down",
    "continue": "chose to continue",
    "finish": "chose to finish",
}


def register(app: AsyncApp, bot: Bot) -> None:
    @app.action(re.compile(r"^pause\.(approve|continue|finish|stop|edit|reject)$"))
    async def on_button(ack: Ack, body: Json) -> None:
        click = Interaction(bot, body)
        pending = await _open_pause(click)
        if not may_decide(bot, click.user, pending):
            click.tell(notices.not_yours(pending.asker))
        elif click.action == "pause.edit":
            _require_asker(click, pending)
            click.show(pause.edit_form(pending.waiting.pause, pending.id))
        elif click.action == "pause.reject":
            click.show(pause.reject_form(pending.id))
        else:
            await _decide(click, pending, Decision(choice=CHOICES[click.action]))
        await ack()

    @app.action(re.compile(r"^pause\.view"))
    async def on_view_all(ack: Ack, body: Json) -> None:
        click = Interaction(bot, body)
        if (pending := await bot.pauses.get(click.about)) is None:
            raise Failure("I no longer have this thread.")
        click.show(pause.all_arguments(pending.waiting.pause, pending.id, click.page))
        await ack()

    @app.view("pause.edit")
    async def on_edit(ack: Ack, body: Json) -> None:
        form = Interaction(bot, body)
        pending = await _open_pause(form)
        asked = pending.waiting.pause
        arguments, errors = read_form(asked.form, asked.arguments, form.entered)
        if asked.kind == "step":
            errors = errors or refusals(asked.arguments, arguments)
        if errors:
            raise InvalidForm(errors)
        await _decide(form, pending, Decision(choice="edit", arguments=arguments))
        await ack()

    @app.view("pause.reject")
    async def on_reject(ack: Ack, body: Json) -> None:
        form = Interaction(bot, body)
        decision = Decision(choice="reject", reason=form.typed("reason"))
        await _decide(form, await _open_pause(form), decision)
        await ack()


async def _open_pause(request: Interaction) -> PauseRecord:
    """Return the pause that a button or form is about. Raises `Failure` if it has closed."""
    pending = await request.bot.pauses.get(request.about)
    if pending is None or not pending.is_open:
        raise await _too_late(request)
    return pending


async def _decide(request: Interaction, pending: PauseRecord, decision: Decision) -> None:
    """Submit the decision. Raises `Failure` if it is not theirs to make, or comes too late."""
    if not may_decide(request.bot, request.user, pending):
        raise Failure(notices.not_yours(pending.asker).text)
    if decision.choice != "reject":
        _require_asker(request, pending)
    turn = Decide(
        thread=pending.thread,
        user=request.user,
        pause=pending.id,
        for_asker=pending.asker,
        decision=decision,
    )
    ledger = request.bot.ledger
    # A decision that was stopped or failed before it closed the pause has left the card standing.
    if (earlier := await ledger.with_key(turn.once)) and earlier.stage is Stage.DONE:
        await _open_pause(request)  # or it did close the pause, a moment ago
        await ledger.free_key(earlier.turn)
    if not await submit(request.bot, turn):
        raise await _too_late(request)


def _require_asker(request: Interaction, pending: PauseRecord) -> None:
    if pending.waiting.pause.asker_only and request.user != pending.asker:
        raise Failure("Only the person who asked can let these words go out. You can reject them.")


async def _too_late(request: Interaction) -> Failure:
    """Return what to tell someone who clicked after a decision, or after the pause closed."""
    earlier = await request.bot.ledger.with_key(decision_key(request.about))
    if earlier is None or not isinstance(earlier.turn, Decide):
        return Failure(notices.OVERTAKEN)
    if earlier.ending and not earlier.is_committed and earlier.turn.decision.choice != "reject":
        return Failure(notices.OVERTAKEN)  # it never took effect
    who = "you" if earlier.turn.user == request.user else "someone else"
    return Failure(f"That has already been decided: {who} {DONE[earlier.turn.decision.choice]}.")
