"""The panel of sources, which only the person who asked for it sees."""

from bot.domain.thread import Thread
from bot.services import Bot
from bot.slack.channels.access import Access
from bot.views.blocks import Block, plain, section
from bot.views.panels import MOST_SOURCES, source_blocks
from graphs.errors import Failure


async def sources_panel(bot: Bot, user: str, channel: str, most: int = MOST_SOURCES) -> list[Block]:
    """Show the sources that this person could search in their own DM."""
    library = bot.engine.context.library
    access = Access(bot.workspace, Thread(team=bot.me.team, channel=channel), user)
    visible = [each for each in library.audiences if await access.allows(each, in_dm=True)]
    try:
        statuses = await library.documents.statuses(library.team_sources(visible))
        return source_blocks([(s, await library.documents.skipped(s)) for s in statuses], most)
    except Failure as failure:
        return [section(plain(str(failure)))]
