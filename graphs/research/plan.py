"""From a question to its first queries."""

import re
from collections.abc import Iterable
from typing import get_args

from langgraph.runtime import Runtime

from graphs.context import HERE, Context
from graphs.errors import Failure
from graphs.events import Answer, Pause, ask_person
from graphs.models import Models
from graphs.nesting import Update
from graphs.research import researcher
from graphs.research.channels import lookups_for
from graphs.research.search import searches
from graphs.research.state import State, effort_of, limits, no_round, updated
from graphs.settings.research import EFFORTS
from graphs.sources.approval import TOOLS
from graphs.sources.budget import budget_for
from graphs.sources.channels.names import MOST_CHANNELS, channels_named
from graphs.sources.index.scope import Within
from graphs.sources.passages import FILE, key_of
from graphs.sources.search import Scope, documents_within
from graphs.sources.store import EvidenceStore
from graphs.sources.web_guard import queries_form, with_consent
from graphs.text.links import links_in
from graphs.text.queries import as_asked, new_queries

MAX_OBJECTION_CHARS = 1000
MAX_QUESTION_TOKENS = 4000
_BYTES_A_TOKEN = 3  # cautious for English, and right for Chinese, where a character is a token
DECLINED = "The plan was not approved, so I searched nothing. Ask again to get a new one."
_SCOPE = {
    "title": "Where to search",
    "description": "The team's documents, the web, all of those, or only this thread's files.",
    "type": "string",
    "enum": list(get_args(Scope)),
}
_WITHIN = {"title": "Only in this source, folder or document", "type": "string"}
_CHANNELS = {
    "title": "Channels to read",
    "type": "array",
    "items": {"type": "string", "minLength": 1},
    "maxItems": MOST_CHANNELS,
}


async def plan(state: State, runtime: Runtime[Context]) -> Update:
    """Start afresh, and choose what to search and read first."""
    context = runtime.context
    fresh = start(state, context)
    return fresh | await first_round(updated(state, fresh), context)


async def approve_plan(state: State, runtime: Runtime[Context]) -> Update:
    """Deep research is long and costs money, so a person sees the queries first."""
    context = runtime.context
    limit = limits(effort_of(state), context).queries
    shown, form = _plan_form(state, context, limit)
    decision = ask_person(
        Pause(
            kind="approval",
            title="Research plan",
            text=f"I will start with these searches and {_what_follows(state)}.",
            arguments=shown,
            form=form,
            harmless=True,
        )
    )
    if decision.choice in ("approve", "edit"):
        is_edit = decision.choice == "edit"
        update = await _as_edited(state, decision.arguments, context, limit) if is_edit else {}
        permit = with_consent(updated(state, update)["queries"], decision, context)
        update |= {"permit": permit.stored(), "is_replanned": False}
    elif objection := decision.reason.strip()[:MAX_OBJECTION_CHARS]:
        update = await first_round(state, context, objection=objection)
        update["is_replanned"] = bool(update["queries"])
    else:
        update = no_round() | {"is_replanned": False}
    has_work = searches(updated(state, update))
    return update if has_work else update | {"answer": Answer(text=DECLINED).stored()}


def _plan_form(state: State, context: Context, limit: int) -> tuple[Update, Update]:
    """Return what the card shows, which is the queries and where they go, and its JSON Schema."""
    shown, form = {"queries": state["queries"], "scope": state["scope"]}, queries_form(limit)
    form["properties"]["scope"] = _SCOPE
    if context.settings.has_sources:
        form["properties"]["within"] = _WITHIN
    if context.channels:
        form["properties"]["channels"] = _CHANNELS
    places = {"within": state.get("within"), "channels": [c["name"] for c in state["channels"]]}
    return shown | {name: value for name, value in places.items() if value}, form


async def _as_edited(state: State, edits: Update, context: Context, limit: int) -> Update:
    names = [name.removeprefix("#") for name in _lines(edits.get("channels", []))]
    kept = [each for each in state["channels"] if each["name"] in names]  # with their spans
    added = [name for name in names if all(each["name"] != name for each in kept)]
    return {
        "queries": new_queries(_lines(edits.get("queries", [])), limit=limit),
        "scope": edits.get("scope", state["scope"]),
        "within": edits.get("within", ""),
        "channels": [*kept, *await lookups_for(added, state["question"], context)],
    }


def start(state: State, context: Context) -> Update:
    """Return the state in which a question begins, with the thread's evidence for it."""
    question, deeper = state.get("question", "").strip(), bool(state.get("deeper"))
    if not re.search(r"\w", question):
        raise Failure("There is no question to research. Tell me what you want to find out.")
    _refuse_oversized(question, context.models)
    effort = state.get("effort")
    if effort is None or effort not in EFFORTS:
        effort = context.settings.research_effort
    store, room = EvidenceStore.from_brief(state), budget_for(effort, context).found
    if not deeper:  # only a capable model passes over what it does not need
        store = store.relevant_to(question, room, with_cited=context.profile.is_capable)
    passages, cited = store.fitted(question, room), set(map(key_of, store.cited))
    lists = ("known", "cited", "files", "seen", "searched", "unmatched", "evidence")
    return {
        **{key: [] for key in lists},
        **{key: {} for key in ("permit", "results", "verdicts", "answer")},
        **no_round(),
        "question": question,
        "conversation": _recent(state.get("conversation") or "", context),
        "effort": effort,
        "deeper": deeper,
        "scope": "all",
        "within": "",
        "gap": "",
        "asks_first": bool(set(TOOLS) & set(context.settings.approve_tools)),
        "found": None,
        "rounds_left": limits(effort, context).rounds,
        "supplied": [FILE + name for name in store.files],
        "passages": passages,
        "kept": [key for key in map(key_of, passages) if key in cited],
        "quoting": context.models.missing,
        "draft": "",
    }


async def first_round(
    state: State, context: Context, *, objection: str = "", reads_channels: bool = True
) -> Update:
    """Return the update with the first round's queries, links and channels, and their scope."""
    question, limit = state["question"], limits(effort_of(state), context).queries
    links = [*links_in(question), *state["supplied"]]
    named = await channels_named(question, context.channels) if reads_channels else []
    planned = await researcher.plan(state, context, named, objection)
    queries, scope = new_queries(planned.queries, limit=limit), planned.scope
    if objection and not (queries or planned.channels):
        return no_round()  # no new plan, so the person's "no" stands
    names = planned.channels or [name for name in named if name != HERE]
    names = names[:MOST_CHANNELS] if reads_channels else []
    channels = await lookups_for(names, question, context, planned.since, planned.until)
    if scope == "thread" and not (links or state["passages"] or channels):
        scope = "all"
    queries = queries or ([] if channels else as_asked(question))
    place = planned.within if await _is_a_place(planned.within, context) else ""
    where = {"scope": "documents" if place else scope, "within": place}
    return {"queries": queries, "links": links, "channels": channels, **where}


async def _is_a_place(name: str, context: Context) -> bool:
    return bool(name.strip() and await documents_within(Within(name), context))


def _what_follows(state: State) -> str:
    if state["quoting"]:
        return "quote what I find"
    if state["rounds_left"] == 1:
        return "ask you before a second round"
    return f"go on for up to {state['rounds_left']} rounds"


def _lines(queries: str | Iterable[str]) -> Iterable[str]:
    return queries.splitlines() if isinstance(queries, str) else queries


def _recent(conversation: str, context: Context) -> str:
    """Return as much of the conversation's end as may stand beside the sources."""
    tokens = context.profile.background_tokens
    if context.profile.has_model:
        tokens = min(tokens, context.models.context_tokens // 10)
    end = conversation.strip().encode(errors="replace")[-tokens * _BYTES_A_TOKEN :]
    return end.decode(errors="ignore")


def _refuse_oversized(question: str, models: Models) -> None:
    most = MAX_QUESTION_TOKENS
    if models.available:
        most = min(most, models.context_tokens // 5)
    if (tokens := _tokens(question)) > most:
        raise Failure(
            f"That question is too long to research. Keep it to about "
            f"{len(question) * most // tokens:,} characters, and attach long text as a file."
        )


def _tokens(text: str) -> int:
    return len(text.encode(errors="replace")) // _BYTES_A_TOKEN + 1
