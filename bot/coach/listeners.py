"""The buttons and forms of the coach's panel. The person is always the one who clicked."""

import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from pydantic import ValidationError
from slack_bolt.async_app import AsyncApp

from bot.coach import views
from bot.domain.thread import Thread
from bot.domain.turn import now
from bot.engine import Engine
from bot.listeners.home import refresh_home
from bot.listeners.interaction import Ack, Interaction, Json
from bot.services import Bot
from bot.store.erasure.forget import forget_direct_threads
from bot.views.blocks import View, note, notice
from bot.views.forms import read_form
from graphs.coach.agents.logbook import UNDO
from graphs.coach.export import calendar_file, export
from graphs.coach.plugin import erase
from graphs.coach.store.records import TrainingRecords
from graphs.coach.strava.link import StravaLink
from graphs.coach.training.activity import Activity
from graphs.coach.training.descriptions import session_line
from graphs.coach.training.profile import PROFILE_FORM, AthleteProfile, mistakes
from graphs.errors import Failure


def register(app: AsyncApp, bot: Bot) -> None:
    @app.action(re.compile(r"^coach\.(undo|add)\."))
    async def on_session(ack: Ack, body: Json) -> None:
        await _change_session(Interaction(bot, body))
        await ack()

    @app.action(re.compile(r"^coach\.\w+$"))
    async def on_button(ack: Ack, body: Json) -> None:
        click = Interaction(bot, body)
        records = _records(bot.engine, click.user)
        if click.action == "coach.profile":
            click.show(views.profile_form(await records.profile()))
        elif click.action == "coach.delete":
            click.show(views.delete_form())
        elif click.action == "coach.disconnect":
            click.show(_disconnect(bot, click.user))
        else:
            click.show(_send_file(bot, records, as_calendar=click.action == "coach.calendar"))
        await ack()

    @app.view("coach.profile")
    async def on_profile(ack: Ack, body: Json) -> None:
        form = Interaction(bot, body)
        records = _records(bot.engine, form.user)
        before = await records.profile()
        values, errors = read_form(PROFILE_FORM, before.form_values(), form.entered)
        try:
            profile = AthleteProfile.model_validate(values)
            # A day's grace, since the race may still be today where they are.
            is_past = profile.race_date and (datetime.now(UTC).date() - profile.race_date).days > 1
            if is_past and profile.race_date != before.race_date:
                errors["race_date"] = "That date is past. Give one to come, or leave it empty."
        except ValidationError as error:
            errors |= mistakes(error)
        if errors:
            await ack(response_action="errors", errors=errors)
            return
        await records.save_profile(profile)
        refresh_home(bot, form.user)
        await ack(response_action="update", view=notice("\n".join(["Saved.", *profile.facts()])))

    @app.view("coach.delete")
    async def on_delete(ack: Ack, body: Json) -> None:
        form = Interaction(bot, body)
        warning = await forget_coaching(bot.engine, form.user)
        refresh_home(bot, form.user)
        done = notice(f"Your training data is deleted. {warning}".strip())
        await ack(response_action="update", view=done)


def _records(engine: Engine, user: str) -> TrainingRecords:
    return TrainingRecords(engine.context.database, user)


async def _change_session(click: Interaction) -> None:
    """Undo, or add anyway, the one session that the answer's button was made for."""
    bot = click.bot
    record = await bot.ledger.get(click.about)
    answer = record and record.ending and record.ending.answer
    if not (record and answer and click.page < len(answer.buttons)):
        raise Failure("I no longer have this thread, so I changed nothing.")
    if click.user != record.turn.asker:
        raise Failure("Only the person whose session this is can change it.")
    subject, records = answer.buttons[click.page].subject, _records(bot.engine, click.user)
    session = Activity(**subject["session"])
    zone = ZoneInfo((await bot.people.get(click.user)).timezone)
    line = session_line(session, await records.units(), zone)
    if click.action.startswith(UNDO):
        if not await records.remove(session.key):
            raise Failure("That session is already gone, or an import has taken its place.")
        message = note(f"Removed: {line}")
    elif await records.log(session, subject["request"]):
        message = views.added(line, f"{click.about}@{click.page}")
    else:
        raise Failure("That session is already added.")
    bot.background.start(bot.outbox.post(f"{click.about}/{now()}", click.thread, message))


async def _disconnect(bot: Bot, user: str) -> View:
    warning = await StravaLink(bot.settings, bot.engine.context.database, user).disconnect()
    refresh_home(bot, user)
    return notice(f"Strava is disconnected, and what came from it is deleted. {warning}".strip())


async def _send_file(bot: Bot, records: TrainingRecords, *, as_calendar: bool) -> View:
    if not as_calendar:
        file = await export(records)
    elif plan := await records.plan():
        file = calendar_file(plan, await records.units(), records.person, datetime.now(UTC))
    else:
        raise Failure("You have no plan yet. Ask for one in our DM.")
    direct = (await bot.slack.call("conversations.open", users=records.person))["channel"]["id"]
    await bot.outbox.upload(f"{direct}/{now()}", Thread(team=bot.me.team, channel=direct), file)
    return notice(f"{file.name} is in our DM.")


async def forget_coaching(engine: Engine, person: str) -> str:
    """Delete the coach's tables, and the person's DM threads, which may repeat what it said.

    Return a warning if Strava could not be told.
    """
    await forget_direct_threads(engine, person)
    warning = await erase(engine.context.settings, _records(engine, person))
    await engine.persistence.purger.purge()
    return warning
