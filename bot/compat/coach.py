"""The coach's panel as 0.1 offered it."""

from bot.coach.plugin import show_panel
from bot.services import Bot
from bot.views.blocks import Block
from graphs.context import Person
from graphs.errors import Failure


async def panel(bot: Bot, user: str) -> list[Block]:
    if not bot.settings.footnote_coach:
        raise Failure("The coach is switched off here (FOOTNOTE_COACH).")
    return await show_panel(bot.engine.context_for(Person(user)))
