"""Changes to an indexed channel between syncs: first in the archive, and then in the index.

The next sync makes up for any change to the index that fails here.
"""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from weakref import WeakValueDictionary

from graphs.context import Context
from graphs.errors import Failure
from graphs.sources.channels.archive import Archive
from graphs.sources.channels.discussions import channel_of, ids_at, load

log = logging.getLogger(__name__)

# By channel, so that an older text is never written over a newer one.
_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


def sources_of(channel: str, context: Context) -> list[str]:
    """Return the names under which a channel is indexed."""
    return [name for name in context.library.documents.sources if channel_of(name) == channel]


async def reindex(channel: str, began: float, context: Context) -> None:
    """Bring the index up to date with the thread or message that began at this time."""
    archive, index = Archive(context.database), context.library.documents
    if (name := await archive.name_of(channel)) is None:
        return
    with _logging_faults(channel):
        async with _locks.setdefault(channel, asyncio.Lock()):
            for source, id in product(sources_of(channel, context), ids_at(began)):
                discussion = await load(archive, channel, id)
                if discussion and discussion.text:
                    await index.put(source, discussion.entry(name), discussion.text.encode())
                else:
                    await index.remove(source, id)


async def delete_message(channel: str, id: str, context: Context) -> None:
    """Blank a message, and take its whole discussion out of the index, which is quick.

    `reindex` puts the rest of the discussion back.
    """
    archive = Archive(context.database)
    if await archive.name_of(channel) is None:
        return
    began = await archive.delete(channel, id)
    in_thread, in_hour = ids_at(began)
    ids = (in_thread, in_hour) if began == float(id) else (in_thread,)
    with _logging_faults(channel):
        for source, discussion in product(sources_of(channel, context), ids):
            await context.library.documents.remove(source, discussion)


async def forget_author(author: str, context: Context) -> None:
    """Remove all that someone has written from the archive and the index."""
    archive = Archive(context.database)
    written = await archive.written_by(author)
    await archive.forget(author)
    for channel, began in written:
        await reindex(channel, began, context)
    await context.library.documents.scrub()


@contextmanager
def _logging_faults(channel: str) -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        log.warning("Could not update the index of %s. %s", channel, failure)
