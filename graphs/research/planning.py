"""From a question to its first queries."""

import re
from collections.abc import Iterable

from langgraph.runtime import Runtime

from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Answer, Pause, Working, ask_person, emit
from graphs.research import prompts, short_forms
from graphs.research.channels import digests_for, has_digested, lookups_for
from graphs.research.evidence import carry_over
from graphs.research.limits import limits, recent, refuse_oversized
from graphs.research.queries import as_asked, new_queries
from graphs.research.state import State, Update
from graphs.settings.research import EFFORTS
from graphs.sources.channels.naming import MOST_CHANNELS, channels_named
from graphs.sources.channels.source import HERE
from graphs.sources.finding import coverage
from graphs.sources.links import links_in
from graphs.sources.rounds import TOOLS
from graphs.sources.selection import FILE
from graphs.sources.web_guard import queries_form, with_consent

MAX_OBJECTION_CHARS = 1000


def prepare(state: State, runtime: Runtime[Context]) -> Update:
    """Start clean: state outlives a question, even one that was stopped half way."""
    context, models = runtime.context, runtime.context.models
    question = state.get("question", "").strip()
    depth = state.get("effort") or context.settings.research_effort
    if depth not in EFFORTS:
        depth = context.settings.research_effort
    digging = bool(state.get("deeper"))
    watching = bool(state.get("watch"))
    files = [] if watching else state.get("files") or []
    passages, kept = ([], []) if watching else carry_over(state, depth, context)
    return {
        "question": question,
        "conversation": "",
        "known": [],
        "cited": [],
        "files": [],
        "effort": None,
        "deeper": False,
        "watch": False,
        "fact_check": False,
        "seen": [],
        "watching": watching,
        "checking_message": bool(state.get("fact_check")),
        "old": (state.get("seen") or []) if watching else [],
        "newly_seen": [],
        "background": recent(state.get("conversation") or "", context),
        "depth": depth,
        "digging": digging,
        "rounds_left": limits(depth, context).rounds,
        "objection": "",
        "queries": [],
        "scope": "all",
        "links": [],
        "openings": [],
        "channels": [],
        "permit": {},
        "asks_first": bool(set(TOOLS) & set(context.settings.approve_tools)),
        "searched": [],
        "opened": [],
        "found": None,
        "passages": passages,
        "kept": kept,
        "pinned": [FILE + name for name in files],
        "whole": [],
        "partial": {},
        "may_summarise": False,
        "section_notes": [],
        "search_down": False,
        "search_failed": False,
        "fell_back": False,
        "gap": "",
        "draft": "",
        "judged": {},
        "verdicts": {},
        "quoting": "" if models.available else models.missing,
        "hopped": False,
        "problems": [],
        "notes": [],
        "suggestions": [],
        "answer": {},
        "evidence": [],
    }


async def plan(state: State, runtime: Runtime[Context]) -> Update:
    """Choose the first queries. For a single one, the question itself saves a model call."""
    context, question = runtime.context, state["question"]
    if not re.search(r"\w", question):
        raise Failure("There is no question to research. Tell me what you want to find out.")
    refuse_oversized(question, context.models)
    limit = limits(state["depth"], context).queries
    links, asked = [*links_in(question), *state["pinned"]], as_asked(question)
    is_check = state.get("checking_message")  # a run from 0.1 lacks the key
    named = [] if is_check else await channels_named(question, context.channels)
    if named and state["watching"] and await _wants_digest(named, state, context):
        digests = await digests_for(named[:MOST_CHANNELS], state["old"], context)
        return {"queries": [], "links": [], "channels": digests}
    # Only a model can tell that a question is about what the thread already has, or about when.
    has_sources = context.profile.is_capable and (state["pinned"] or state.get("kept") or named)
    needs_model = (asked and (limit > 1 or has_sources)) or state["digging"] or state["objection"]
    planned = prompts.Plan(queries=[], channels=named)
    if needs_model and not state["quoting"] and (context.profile.is_capable or not named):
        emit(Working(label="Planning"))
        planned = await _planned(state, context, limit)
    queries, scope = new_queries(planned.queries, limit=limit), planned.scope
    if state["objection"] and not (queries or planned.channels):
        return _nothing()  # no new plan, so the person's "no" stands
    names = (planned.channels or [name for name in named if name != HERE])[:MOST_CHANNELS]
    if state["watching"]:
        names = []  # it names none, and only a digest knows where it left off
    channels = await lookups_for(names, question, context, planned.since, planned.until)
    if scope == "thread" and not (links or state["passages"] or channels):
        scope = "all"
    queries = queries or ([] if channels else asked)
    return {
        "queries": queries,
        "scope": scope,
        "links": links,
        "channels": channels,
        "objection": "",
    }


def approve_plan(state: State, runtime: Runtime[Context]) -> Update:
    """Deep research is long and costs money, so a person sees the queries first."""
    limit = limits(state["depth"], runtime.context).queries
    decision = ask_person(
        Pause(
            kind="approval",
            title="Research plan",
            text=f"I will start with these searches and {_what_follows(state)}.",
            arguments={"queries": state["queries"]},
            form=queries_form(limit),
            harmless=True,
        )
    )
    if decision.choice in ("approve", "edit"):
        edited = _lines(decision.arguments.get("queries", []))
        queries = (
            new_queries(edited, limit=limit) if decision.choice == "edit" else state["queries"]
        )
        return {
            "queries": queries,
            "permit": with_consent(queries, decision, runtime.context).stored(),
        }
    if reason := decision.reason.strip():
        return {"objection": reason[:MAX_OBJECTION_CHARS]}
    return _nothing()


def decline(state: State) -> Update:
    text = "The plan was not approved, so I searched nothing. Ask again to get a new one."
    return {"answer": Answer(text=text).stored()}


def _nothing() -> Update:
    return {"queries": [], "links": [], "channels": []}


async def _wants_digest(named: list[str], state: State, context: Context) -> bool:
    """A watch may say "this channel" only to tell where its news should go."""
    if named != [HERE] or has_digested(state["old"]) or not context.profile.is_capable:
        return True
    return bool((await _planned(state, context, limit=1)).channels)


async def _planned(state: State, context: Context, limit: int) -> prompts.Plan:
    form = short_forms.Plan if context.profile.is_small else prompts.Plan
    reach = "" if context.profile.is_small else await coverage(context)
    messages = prompts.plan(state, context, limit, reach)
    planned = await context.models.structured(form, messages, fast=True)
    return prompts.Plan.model_validate(planned.model_dump() if planned else {"queries": []})


def _what_follows(state: State) -> str:
    if state["quoting"]:
        return "quote what I find"
    if state["rounds_left"] == 1:
        return "ask you before a second round"
    return f"go on for up to {state['rounds_left']} rounds"


def _lines(queries: str | Iterable[str]) -> Iterable[str]:
    return queries.splitlines() if isinstance(queries, str) else queries
