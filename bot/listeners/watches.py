"""Making a watch, by `/footnote watch …` or by its form."""

import asyncio
import logging

from langchain_core.runnables import RunnableLambda
from slack_bolt.async_app import AsyncApp

from bot.domain.kinds import OpenThread
from bot.domain.mrkdwn import plain_text
from bot.domain.schedule import Schedule
from bot.domain.thread import Thread
from bot.domain.watch_request import WatchRequest, from_form, from_wording
from bot.listeners.interaction import Ack, Interaction, Json
from bot.listeners.messages.events import too_long
from bot.listeners.watch_channels import checked_question
from bot.services import Bot
from bot.store.watches import MOST_PER_PERSON
from bot.turns.handlers.new_threads import question_key
from bot.turns.intake import submit
from bot.turns.run import require_allowance
from bot.views import watches as watch_views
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
        sent = Interaction(bot, body)
        request, errors = watch_views.read_form(sent.entered)
        if errors:
            await ack(response_action="errors", errors=errors)
            return
        await _require_room(sent, request.question)
        try:
            await _open(
                sent, request.question, request.schedule(""), sent.about, body["view"]["id"]
            )
        except Failure as failure:
            await ack(response_action="errors", errors={"question": str(failure)})
            return
        await ack()


async def start_watch(command: Interaction, text: str) -> None:
    """Start the watch that `text` asks for, or open the form if there is any doubt."""
    await _require_room(command, text)
    worded = from_wording(text)
    where = f"{command.channel} {command.body['response_url']}"

    async def settle() -> View | OpenThread:
        """Return the form, or the turn that makes the watch."""
        timezone = (await command.bot.people.get(command.user)).timezone
        request = None if worded.is_ambiguous else await _read(command, text, timezone)
        if request is None or (request.problem and not worded.problem):
            request = worded
        if request.problem:
            command.tell(watch_views.wording_help(request.problem, text))
            if len(plain_text(request.question)) > watch_views.MOST_QUESTION_CHARS:
                raise Failure(f"{request.problem} The question is too long for the form.")
            return watch_views.form(request, timezone, where)
        schedule = request.schedule(timezone)
        return await _open(command, request.question, schedule, where, command.body["trigger_id"])

    async def outcome() -> View:
        settled = await settle()
        return await _report(command.bot, settled) if isinstance(settled, OpenThread) else settled

    if worded.problem:
        # A modal can be opened for three seconds only, so one waits for the model's reading.
        await command.show(outcome())
    else:
        await settle()  # no form can be needed, and the new thread confirms the schedule


async def _report(bot: Bot, turn: OpenThread) -> View:
    """Wait for the turn to end, and confirm the watch only if it now exists."""
    try:
        async with asyncio.timeout(OPENING_SECONDS):
            while (record := await bot.ledger.with_key(turn.once)) and not record.ending:  # noqa: ASYNC110
                await asyncio.sleep(0.1)
    except TimeoutError:
        return notice(watch_views.STILL_OPENING)
    ts = await bot.outbox.find(question_key(record.turn if record else turn))
    watch = await bot.watches.get(turn.thread.model_copy(update={"ts": ts})) if ts else None
    if watch and watch.due_at:
        return watch_views.confirmation(watch.question, watch.schedule, watch.due_at)
    return notice(watch_views.NOT_OPENED)


async def _read(command: Interaction, text: str, timezone: str) -> WatchRequest | None:
    """A capable model's reading, if one can be had. It counts against the person's daily cap."""
    bot, meter = command.bot, Meter()
    if not bot.engine.context.profile.is_capable:
        return None

    async def ask(request: str) -> WatchForm | None:
        reader = bot.channel_reader(Thread(team=bot.me.team, channel=command.channel), command.user)
        readable = await reader.readable() if bot.settings.read_channels else []
        return await fill_in(
            request, timezone, [each.name for each in readable], bot.engine.context.models
        )

    try:
        await require_allowance(bot.usage, bot.settings, command.user)
        async with asyncio.timeout(MODEL_SECONDS):
            form = await RunnableLambda(ask).ainvoke(text, {"callbacks": [meter]})
    except (Failure, TimeoutError) as error:
        log.info("reading a watch without the model: %r", error)
        form = None
    if meter.model_calls:
        await bot.usage.add(command.user, meter)
    return from_form(form, text) if form else None


async def _require_room(sent: Interaction, text: str) -> None:
    if problem := too_long(sent.bot, text):
        raise Failure(problem)
    if len(await sent.bot.watches.of(sent.user)) >= MOST_PER_PERSON:
        raise Failure(f"You have {MOST_PER_PERSON} watches, which is the limit. Delete one first.")


async def _open(
    sent: Interaction,
    question: str,
    schedule: Schedule,
    where: str,
    click: str,
) -> OpenThread:
    """Raises `Failure`, with nothing stored, for a watch that could never work."""
    channel, response_url = where.split(" ", 1)
    place = Thread(team=sent.bot.me.team, channel=channel)
    turn = OpenThread(
        thread=place,
        user=sent.user,
        text=await checked_question(sent.bot, place, sent.user, question),
        schedule=schedule,
        response_url=response_url,
        click=click,
    )
    await submit(sent.bot, turn)
    return turn
