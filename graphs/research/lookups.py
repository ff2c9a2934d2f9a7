"""The work of one parallel task: a search, a source to open, or the files and links supplied."""

from graphs.context import Context
from graphs.events import Found, Searching, Source, Working, emit
from graphs.evidence import SEPARATOR
from graphs.research import channels
from graphs.research.state import LINKS, Lookup, Opening, Result
from graphs.sources.budget import Budget, Room, budget_for, fits
from graphs.sources.finding import find
from graphs.sources.findings import Findings
from graphs.sources.links import without_links
from graphs.sources.opening import contents_of, open_source
from graphs.sources.selection import FILE
from graphs.sources.supplied import best_parts, read_supplied


async def look_up(lookup: Lookup, context: Context) -> dict[str, Result]:
    """The result, under its key in `found`."""
    context = context.with_permit(lookup.get("permit"))
    query, budget = lookup["query"], budget_for(lookup.get("depth", "standard"), context)
    room = budget.found.scaled(lookup.get("share", 1))
    if queries := lookup.get("announce"):
        emit(Searching(queries=queries))
    if addresses := lookup.get("links"):
        key, result = LINKS, await _read(addresses, without_links(query), budget, context)
    elif opening := lookup.get("opening"):
        key, result = label_of(opening), await _open(opening, query, room, context)
        key = f"{key} ({opening['address']})"  # two sources may share a title
    elif channel := lookup.get("channel"):
        key, result = f"Read #{channel['name']}", await channels.read(channel, room, context)
    else:
        long = (await read_supplied(lookup.get("supplied", []), budget, context)).long
        scope = lookup.get("scope", "all")
        findings = await find(query, room, context, scope=scope, supplied=list(long.values()))
        key, result = query, _result(findings)
    titles = {passage["url"]: passage["title"] for passage in result["passages"]}
    emit(Found(sources=[Source(title=title, url=url) for url, title in titles.items()]))
    return {key: result}


def label_of(opening: Opening) -> str:
    return "Read " + SEPARATOR.join(filter(None, [opening["title"], opening["section"]]))


async def _read(addresses: list[str], question: str, budget: Budget, context: Context) -> Result:
    are_files = all(address.startswith(FILE) for address in addresses)
    emit(Working(label="Reading files" if are_files else "Reading links"))
    supplied = await read_supplied(addresses, budget, context)
    best = await best_parts(list(supplied.long.values()), question, budget.found, context)
    passages = [*supplied.passages, *best]
    result = _result(Findings(passages, problems=supplied.problems, failed=not passages))
    result["whole"] = list(supplied.whole)
    result["partial"] = {address: contents_of(long) for address, long in supplied.long.items()}
    return result


async def _open(opening: Opening, wanted: str, room: Room, context: Context) -> Result:
    emit(Working(label="Reading", detail=opening["title"]))
    findings = await open_source(opening["address"], context, opening["section"])
    if not (findings.passages or findings.failed):  # the model guessed at a heading
        findings = await open_source(opening["address"], context)
    passages = findings.passages
    if not fits(passages, room):
        passages = await best_parts([passages], f"{opening['section']} {wanted}", room, context)
    return {**_result(findings), "passages": passages, "opened": True}


def _result(findings: Findings) -> Result:
    return Result(
        passages=findings.passages,
        suggestions=[suggestion.stored() for suggestion in findings.suggestions],
        problems=list(findings.problems),
        failed=findings.failed,
        fell_back=findings.fell_back,
    )
