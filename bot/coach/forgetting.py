"""What “Delete everything” deletes."""

from bot.engine import Engine
from bot.store.erasure.forget import forget_direct_threads
from graphs.coach.export import erase
from graphs.coach.records import Records


async def forget_coaching(engine: Engine, person: str) -> str:
    """The tables, and the person's DM threads, since any of those may repeat what the coach said.

    Returns a warning, if there is one.
    """
    await forget_direct_threads(engine, person)
    warning = await erase(engine.context.settings, Records(engine.context.database, person))
    await engine.persistence.purger.purge()
    return warning
