"""Checks the web search and each source's credentials, and says how the index is searched."""

from bot.cli.doctor import Results, Status
from bot.engine import open_library
from bot.settings import Settings
from graphs.errors import Failure
from graphs.sources.library import Library
from graphs.text.phrases import counted

_SHOWN_SKIPS = 5


async def check_search(settings: Settings) -> Results:
    async with open_library(settings, watch=False) as library:
        yield "ok", await library.check_web()


async def check_pages(settings: Settings) -> Results:
    if settings.chosen_search_provider != "docs" and not settings.fetch_contact:
        yield (
            "note",
            "Set FETCH_CONTACT to your email or web address. Without one in the User-Agent, "
            "Wikipedia and some other sites may refuse to be read.",
        )


async def check_sources(settings: Settings) -> Results:
    async with open_library(settings, watch=False) as library:
        for name in library.team_sources():
            try:
                async for result in _check(library, name):
                    yield result
            except Failure as failure:
                yield "FAIL", f"{name}: {failure}"
        if not library.team_sources():
            yield "ok", "Only Footnote's manual. List your own in sources.yml."
        if reason := await library.why_keyword_only():
            is_chosen = settings.chosen_embedding_model == "none"
            yield "ok" if is_chosen else "note", f"Searching by keyword only. {reason}"
        else:
            model = settings.chosen_embedding_model
            yield "ok", f"Searching by keyword and by meaning, with {model}."


async def _check(library: Library, name: str) -> Results:
    index = library.documents
    connector = index.sources[name].connect()
    connector.cache.mkdir(parents=True, exist_ok=True)
    async with connector:
        proof = await connector.check()
    if connector.is_local:
        await index.current([name])
    (status,) = await index.statuses([name])
    if not status.tried:
        yield "ok", f"{name}: {proof} `footnote index` reads it."
        return
    skipped = await index.skipped(status)
    lines = [f"Skipped: {reason}" for reason in skipped[:_SHOWN_SKIPS]]
    if more := len(skipped) - len(lines):
        lines.append(f"`footnote index` names {more:,} more.")
    if not status.documents and not status.failure:
        raise Failure("\n".join(["It has no readable documents.", *lines]))
    indexed = f"{name}: {proof} Indexed {counted(status.documents, 'document')}."
    yield "ok", "\n".join([indexed, *lines])
    if status.failure:
        # A folder has just been synced, so its failure is a present one.
        state: Status = "FAIL" if connector.is_local else "note"
        yield state, f"{name}: The last sync failed. {status.failure}"
