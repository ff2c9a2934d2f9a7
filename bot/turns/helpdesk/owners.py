"""Who is called to a question, who reviews a team answer, and how they are reached."""

import logging
from zlib import crc32

from bot.domain.thread import Thread
from bot.services import Bot
from bot.settings import Settings
from bot.slack.api import SlackRefused
from bot.slack.channels.access import Access
from bot.views.blocks import Message
from graphs.sources.team_answers import TeamAnswer

log = logging.getLogger(__name__)


def owner_for(settings: Settings, thread: Thread, asker: str = "") -> str:
    """Return one of the channel's owners besides the asker, and always the same for a thread."""
    owners = [owner for owner in settings.owners_of(thread.channel) if owner != asker]
    return owners[crc32(thread.ts.encode()) % len(owners)] if owners else ""


class Reviewer:
    """Says which team answers one person may see and decide on. It remembers Slack's facts."""

    def __init__(self, bot: Bot, user: str) -> None:
        self._bot, self._user = bot, user
        # Cards and Home are theirs alone, so the rule for a DM applies.
        self._access = Access(bot.workspace, Thread(team=bot.me.team, channel="D"), user)

    async def may_review(self, answer: TeamAnswer) -> bool:
        """Return True if they own the answer's channel and may see all that it rests on.

        An answer from outside the help channels is any owner's. Approvers count as owners.
        """
        settings = self._bot.settings
        owners = settings.owners_of(Thread.parse(answer.origin).channel) or settings.reviewers
        if self._user not in (*owners, *settings.approvers):
            return False
        audiences = {answer.audience, *(page.audience for page in answer.contradicted)}
        return all([await self._access.allows(each, in_dm=True) for each in audiences])

    async def answers(self) -> list[TeamAnswer]:
        """Return the answers that they look after, those that need a decision first."""
        answers = await self._bot.team_answers.in_state("pending", "approved")
        theirs = [answer for answer in answers if await self.may_review(answer)]
        return sorted(theirs, key=lambda answer: not answer.needs_decision)


async def reviewers_of(bot: Bot, answer: TeamAnswer) -> list[str]:
    """Return who gets a card: its owner, else its channel's owners, else all who may decide."""
    settings = bot.settings
    owners = settings.owners_of(Thread.parse(answer.origin).channel)
    for group in ([answer.owner] if answer.state == "approved" else [], owners, settings.reviewers):
        if able := [user for user in group if await Reviewer(bot, user).may_review(answer)]:
            return able
    return []


async def send_dm(bot: Bot, key: str, user: str, message: Message) -> None:
    """Post in the DM's own channel, where the outbox can find the message again and edit it."""
    try:
        channel = (await bot.slack.call("conversations.open", users=user))["channel"]["id"]
        await bot.outbox.post(key, Thread(team=bot.me.team, channel=channel), message)
    except SlackRefused as error:
        log.warning("could not send a DM to %s: %s", user, error)
