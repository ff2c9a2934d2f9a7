"""An owner's report on their help channels, and sending it to them each Monday."""

from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from bot.domain.ending import Ending
from bot.domain.kinds import SendReport
from bot.domain.schedule import Schedule
from bot.domain.thread import Thread
from bot.services import Bot
from bot.slack.channels.access import Access
from bot.store.helpdesk import DAYS, HelpReport, read_report
from bot.turns.helpdesk.owners import Reviewer, send_dm
from bot.turns.intake import submit
from bot.turns.run import Run
from bot.views.blocks import Message, header
from bot.views.helpdesk import report as views
from graphs.errors import Failure

NOT_AN_OWNER = "The report is for the owners of help channels, whom HELP_CHANNELS names."
UNREADABLE = (
    "I can show none of your help channels. Check that you and I are both in them, or try again "
    "in a minute."
)
WEEKLY = "Your help desk last week"


async def report_for(bot: Bot, user: str, first_day: date | None = None) -> HelpReport:
    """Return seven days of the channels that they own and may read. Raises `Failure` if none."""
    if not (owned := bot.settings.channels_of(user)):
        raise Failure(NOT_AN_OWNER)
    access = Access(bot.workspace, Thread(team=bot.me.team, channel="D"), user)
    if not (channels := [each for each in owned if await access.allows(each, in_dm=True)]):
        raise Failure(UNREADABLE)
    zone = ZoneInfo((await bot.people.get(user)).timezone)
    first_day = first_day or datetime.now(zone).date() - timedelta(DAYS - 1)
    start = datetime.combine(first_day, time(), zone)
    return await read_report(bot.database, channels, start, await Reviewer(bot, user).answers())


async def start_weekly_reports(bot: Bot, now: float) -> None:
    """Submit the reports that are due, on Monday at nine by each owner's clock, or overdue."""
    for owner in filter(bot.settings.channels_of, bot.settings.reviewers):
        cursor = f"report/{owner}"
        due = await bot.cursors.get(cursor)
        if now < due:
            continue
        zone = (await bot.people.get(owner)).timezone
        following = Schedule(every="weekly", timezone=zone).after(now)
        if due:  # or this owner is new, and gets their first report next Monday
            monday = datetime.fromtimestamp(following, ZoneInfo(zone)).date() - timedelta(2 * DAYS)
            place = Thread(team=bot.me.team, channel=owner)
            await submit(bot, SendReport(thread=place, user=owner, first_day=monday))
        await bot.cursors.set(cursor, following)


async def send_report(run: Run, turn: SendReport) -> Ending:
    bot = run.bot
    report = await report_for(bot, turn.user, turn.first_day)
    if report.questions or report.complaints:
        blocks = [header(WEEKLY), *views.blocks(report, bot.me.link)]
        await send_dm(bot, turn.once, turn.user, Message(WEEKLY, blocks))
    return Ending()
