"""A fork copies a card, so one call can be approved in two branches. Each card says so."""

from bot.domain.kinds import Decide, decision_key
from bot.services import Bot
from bot.store.pauses import PauseRecord
from bot.views import pause
from graphs.events import Pause


async def copies_of(bot: Bot, card: PauseRecord) -> list[PauseRecord]:
    """Return the cards in other branches that ask about the same action."""
    asked = card.waiting.pause
    if asked.kind != "approval" or asked.harmless or asked.asker_only:
        return []
    others = [t.thread for t in await bot.threads.branches(card.thread) if t.thread != card.thread]
    found = await bot.pauses.in_threads(others) if others else []
    return [each for each in found if each.waiting.pause.title == asked.title]


async def cautions(bot: Bot, card: PauseRecord) -> list[str]:
    """Return a line of mrkdwn for each branch in which this very call waits or was approved."""
    lines = []
    for copy in await copies_of(bot, card):
        link, asked = bot.me.link(copy.thread), copy.waiting.pause
        record = await bot.ledger.with_key(decision_key(copy.id))
        if record and record.is_committed and isinstance(decided := record.turn, Decide):
            if _approved_arguments(decided, asked) == card.waiting.pause.arguments:
                lines.append(pause.approved_elsewhere(decided.user, link))
        elif copy.is_open and asked.arguments == card.waiting.pause.arguments:
            lines.append(pause.waits_elsewhere(copy.asker, link))
    return lines


def _approved_arguments(turn: Decide, asked: Pause) -> object:
    approved = {"approve": asked.arguments, "edit": turn.decision.arguments}
    return approved.get(turn.decision.choice)
