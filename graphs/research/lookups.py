"""The work of one parallel task: a search, a source to open, or the files and links supplied."""

import asyncio

from graphs.context import Context
from graphs.events import Found, Searching, Working, emit
from graphs.evidence import SEPARATOR
from graphs.models import ModelError
from graphs.research import channels, prompts
from graphs.research.state import LINKS, Lookup, LookupResult, Opening
from graphs.sources.budget import MAX_PASSAGES, Budget, TokenBudget, budget_for, fits, left_after
from graphs.sources.findings import Findings
from graphs.sources.index.scope import Within
from graphs.sources.open import contents_of, open_source, with_team_answers
from graphs.sources.passages import FILE
from graphs.sources.search import find
from graphs.sources.summary import summarise
from graphs.sources.supplied import best_parts, read_supplied
from graphs.text.links import without_links
from graphs.text.queries import as_asked


async def look_up(lookup: Lookup, context: Context) -> dict[str, LookupResult]:
    """Do one lookup, and return its result under its key in `found`."""
    context = context.with_permit(lookup.get("permit"))
    query, budget = lookup["query"], budget_for(lookup.get("effort", "standard"), context)
    room = budget.found.scaled(lookup.get("share", 1))
    if queries := lookup.get("announce"):
        emit(Searching(queries=queries))
    if lookup.get("links"):
        key, result = LINKS, await _read(lookup, budget, context)
    elif opening := lookup.get("opening"):
        key, result = key_for(opening), await _open(opening, query, room, context)
    elif channel := lookup.get("channel"):
        key, result = f"Read #{channel['name']}", await channels.read(channel, room, context)
    else:
        long = (await read_supplied(lookup.get("supplied", []), budget, context)).long
        held = Within(lookup.get("within", ""))
        scope = "documents" if held else lookup.get("scope", "all")
        findings = await find(
            query, room, context, scope=scope, within=held, supplied=list(long.values())
        )
        key, result = query, _result(findings)
        result["down"] = _is_without_web(findings, scope, context)
    result["passages"] = await with_team_answers(result["passages"], context)
    emit(Found.among(result["passages"]))
    return {key: result}


def label_of(opening: Opening) -> str:
    return "Read " + SEPARATOR.join(filter(None, [opening["title"], opening["section"]]))


def key_for(opening: Opening) -> str:
    return f"{label_of(opening)} ({opening['address']})"  # two sources may share a title


async def _read(lookup: Lookup, budget: Budget, context: Context) -> LookupResult:
    """Read what was supplied: whole, or section by section, or else only its best matches."""
    addresses, question = lookup["links"], lookup["query"]
    are_files = all(address.startswith(FILE) for address in addresses)
    emit(Working(label="Reading files" if are_files else "Reading links"))
    supplied = await read_supplied(addresses, budget, context)
    partial = {address: contents_of(long) for address, long in supplied.long.items()}
    may_take_notes = partial and lookup.get("reads_through") and context.profile.is_capable
    noted = await _to_read_through(question, partial, context) if may_take_notes else []
    share = 1 / (len(noted) or 1)
    room = left_after(supplied.passages, TokenBudget(budget.total, MAX_PASSAGES)).scaled(
        2 / 3 * share
    )
    summaries = await asyncio.gather(
        *(summarise(supplied.long[one], question, room, context, share=share) for one in noted)
    )
    long = list(supplied.long.values())
    best = await best_parts(long, without_links(question), budget.found, context)
    passages = [*supplied.passages, *(p for one in summaries for p in one.passages), *best]
    return {
        **_result(Findings(passages, problems=supplied.problems, failed=not passages)),
        "whole": list(supplied.whole),
        "partial": {address: line for address, line in partial.items() if address not in noted},
        "noted": noted,
        "section_notes": [note for one in summaries for note in one.notes],
        "account": " ".join(remark for one in summaries for remark in one.remarks),
        "details": [one.method for one in summaries],
        "fell_back": any(one.fell_back for one in summaries),
    }


async def _to_read_through(question: str, outlines: dict[str, str], context: Context) -> list[str]:
    asked = prompts.choose_reading(question, list(outlines.values()), context)
    try:
        choice = await context.models.structured(prompts.ReadThrough, asked, fast=True)
    except ModelError:
        return []
    if choice is None:  # a question that only points at a link can mean nothing else
        return [] if as_asked(question) else list(outlines)
    return [address for n, address in enumerate(outlines, 1) if n in choice.read_through]


def _is_without_web(findings: Findings, scope: str, context: Context) -> bool:
    wanted_web = context.settings.chosen_search_provider != "docs" and scope in ("all", "web")
    only_documents = all(p["origin"] in ("document", "file") for p in findings.passages)
    return wanted_web and only_documents and bool(findings.problems)


async def _open(opening: Opening, wanted: str, room: TokenBudget, context: Context) -> LookupResult:
    emit(Working(label="Reading", detail=opening["title"]))
    findings = await open_source(opening["address"], context, opening["section"])
    if not (findings.passages or findings.failed):  # the model guessed at a heading
        findings = await open_source(opening["address"], context)
    passages = findings.passages
    if not fits(passages, room):
        passages = await best_parts([passages], f"{opening['section']} {wanted}", room, context)
    return {**_result(findings), "passages": passages, "opened": True}


def _result(findings: Findings) -> LookupResult:
    return LookupResult(
        passages=findings.passages,
        suggestions=[suggestion.stored() for suggestion in findings.suggestions],
        problems=list(findings.problems),
        failed=findings.failed,
        fell_back=findings.fell_back,
        is_weak=findings.is_weak,
    )
