"""Making a watch, by `/footnote watch …` or by its form."""

import asyncio
import logging

from langchain_core.runnables import RunnableLambda
from slack_bolt.async_app import AsyncApp

from bot.domain.kinds import OpenThread
from bot.domain.mrkdwn import plain_text
from bot.domain.watch_request import WatchRequest, from_form, from_wording
from bot.listeners.admission import require_length
from bot.listeners.interaction import Ack, Interaction, InvalidForm, Json
from bot.services import Bot
from bot.store.watches import MOST_PER_PERSON
from bot.turns.handlers.new_threads import question_key
from bot.turns.intake import submit
from bot.turns.run import require_allowance
from bot.turns.watch_sources import checked_question
from bot.views import watches as views
from bot.views.blocks import View, notice
from graphs.errors import Failure
from graphs.models.usage import Meter
from graphs.watches.form import WatchForm, fill_in

log = logging.getLogger(__name__)

MODEL_SECONDS = 10
OPENING_SECONDS = 10


def register(app: AsyncApp, bot: Bot) -> None:
    @app.view("watch")
    async def on_form(ack: Ack, body: Json) -> None:
        form = Interaction(bot, body)
        request, errors = views.read_form(form.entered)
        if errors:
            raise InvalidForm(errors)
        await _require_room(form, request.question)
        try:
            await _submit(form, request, request.timezone)
        except Failure as failure:
            raise InvalidForm({"question": str(failure)}) from None
        await ack()


async def start_watch(command: Interaction, text: str) -> None:
    """Start the watch that `text` asks for, or open the form if there is any doubt."""
    await _require_room(command, text)
    worded = from_wording(text)
    if worded.problem:
        # A modal can be opened for three seconds only, so it opens now and waits for the model.
        await command.show(_confirmation_or_form(command, text, worded))
    else:
        # No form can be needed, and the new thread confirms the schedule.
        timezone = (await command.bot.people.get(command.user)).timezone
        await _submit(command, await _best_reading(command, text, worded, timezone), timezone)


async def _confirmation_or_form(command: Interaction, text: str, worded: WatchRequest) -> View:
    timezone = (await command.bot.people.get(command.user)).timezone
    request = await _best_reading(command, text, worded, timezone)
    if not request.problem:
        return await _confirmation(command.bot, await _submit(command, request, timezone))
    command.tell(views.wording_help(request.problem, text))
    if len(plain_text(request.question)) > views.MOST_QUESTION_CHARS:
        raise Failure(f"{request.problem} The question is too long for the form.")
    return views.form(request, timezone, command.origin)


async def _confirmation(bot: Bot, turn: OpenThread) -> View:
    """Wait for the turn to end, and confirm the watch only if it now exists."""
    try:
        async with asyncio.timeout(OPENING_SECONDS):
            while (record := await bot.ledger.with_key(turn.once)) and not record.ending:  # noqa: ASYNC110
                await asyncio.sleep(0.1)
    except TimeoutError:
        return notice(views.STILL_OPENING)
    ts = await bot.outbox.find(question_key(record.turn if record else turn))
    watch = await bot.watches.get(turn.thread.model_copy(update={"ts": ts})) if ts else None
    if watch and watch.due_at:
        return views.confirmation(watch.question, watch.schedule, watch.due_at)
    return notice(views.NOT_OPENED)


async def _best_reading(
    command: Interaction, text: str, worded: WatchRequest, timezone: str
) -> WatchRequest:
    """Return the model's reading of `text`, or `worded`, which is by the documented wording."""
    if worded.is_ambiguous or not command.bot.engine.context.profile.is_capable:
        return worded
    if (form := await _ask_model(command, text, timezone)) is None:
        return worded
    request = from_form(form, text)
    return worded if request.problem and not worded.problem else request


async def _ask_model(command: Interaction, text: str, timezone: str) -> WatchForm | None:
    """Have the model fill in the form, if it can in time. That counts against the daily cap."""
    bot, meter = command.bot, Meter()

    async def ask(request: str) -> WatchForm | None:
        reader = bot.channel_reader(command.place, command.user)
        readable = await reader.readable() if bot.settings.read_channels else []
        names = [channel.name for channel in readable]
        return await fill_in(request, timezone, names, bot.engine.context.models)

    try:
        await require_allowance(bot.usage, bot.settings, command.user)
        async with asyncio.timeout(MODEL_SECONDS):
            form = await RunnableLambda(ask).ainvoke(text, {"callbacks": [meter]})
    except (Failure, TimeoutError) as error:
        log.info("reading a watch without the model: %r", error)
        form = None
    if meter.model_calls:
        await bot.usage.add(command.user, meter)
    return form


async def _require_room(sent: Interaction, text: str) -> None:
    require_length(sent.bot, text)
    if len(await sent.bot.watches.of(sent.user)) >= MOST_PER_PERSON:
        raise Failure(f"You have {MOST_PER_PERSON} watches, which is the limit. Delete one first.")


async def _submit(sent: Interaction, request: WatchRequest, timezone: str) -> OpenThread:
    """Submit the turn that makes the watch. Raises `Failure` for one that could never work."""
    turn = sent.opening(request.question, schedule=request.schedule(timezone))
    question = await checked_question(sent.bot, turn.thread, turn.user, turn.text)
    turn = turn.model_copy(update={"text": question})
    await submit(sent.bot, turn)
    return turn
