"""From a question to its first queries."""

import re
from collections.abc import Iterable
from typing import Any

from langgraph.runtime import Runtime

from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Answer, Pause, Working, ask_person, emit
from graphs.research import prompts
from graphs.research.fitting import bears_on, fit, limits, recent, refuse_oversized, room
from graphs.research.queries import as_asked, fresh
from graphs.research.settings import EFFORTS
from graphs.research.state import State, Update
from graphs.search.links import links_in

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
    known = [] if watching else state.get("known") or []
    if not digging:
        known = [p for p in known if p["origin"] == "file" or bears_on(question, p)]
    return {
        "question": question,
        "conversation": "",
        "known": [],
        "effort": None,
        "deeper": False,
        "watch": False,
        "seen": [],
        "watching": watching,
        "old": (state.get("seen") or []) if watching else [],
        "newly_seen": [],
        "background": recent(state.get("conversation") or "", models),
        "depth": depth,
        "digging": digging,
        "rounds_left": limits(depth, context).rounds,
        "objection": "",
        "queries": [],
        "links": [],
        "searched": [],
        "found": None,
        "passages": fit(known, [question], room(depth, digging, models), keep_all=digging),
        "pinned": [],
        "search_down": False,
        "gap": "",
        "draft": "",
        "judged": {},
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
    links, asked = links_in(question), as_asked(question)
    needs_model = (limit > 1 and asked) or state["digging"] or state["objection"]
    queries: list[str] = []
    if needs_model and not state["quoting"]:
        emit(Working(label="Planning"))
        messages = prompts.plan(state, context, limit)
        planned = await context.models.structured(prompts.Plan, messages, fast=True)
        queries = fresh(planned.queries, limit=limit) if planned else []
    if state["objection"] and not queries:
        return {"queries": [], "links": []}  # no new plan, so the person's "no" stands
    return {"queries": queries or asked, "links": links, "objection": ""}


def approve_plan(state: State, runtime: Runtime[Context]) -> Update:
    """Deep research is long and costs money, so a person sees the queries first."""
    limit = limits(state["depth"], runtime.context).queries
    decision = ask_person(
        Pause(
            kind="approval",
            title="Research plan",
            text=f"I will start with these searches and {_what_follows(state)}.",
            arguments={"queries": state["queries"]},
            form=_plan_form(limit),
            harmless=True,
        )
    )
    if decision.choice == "approve":
        return {}
    if decision.choice == "edit":
        return {"queries": fresh(_lines(decision.arguments.get("queries", [])), limit=limit)}
    if reason := decision.reason.strip():
        return {"objection": reason[:MAX_OBJECTION_CHARS]}
    return {"queries": [], "links": []}


def decline(state: State) -> Update:
    text = "The plan was not approved, so I searched nothing. Ask again to get a new one."
    return {"answer": Answer(text=text).stored()}


def _what_follows(state: State) -> str:
    if state["quoting"]:
        return "quote what I find"
    if state["rounds_left"] == 1:
        return "ask you before a second round"
    return f"go on for up to {state['rounds_left']} rounds"


def _lines(queries: str | Iterable[str]) -> Iterable[str]:
    return queries.splitlines() if isinstance(queries, str) else queries


def _plan_form(limit: int) -> dict[str, Any]:
    queries = {
        "title": "Queries",
        "description": f"Up to {limit} searches.",
        "type": "array",
        "items": {"type": "string", "minLength": 1},
        "minItems": 1,
        "maxItems": limit,
    }
    return {"type": "object", "properties": {"queries": queries}, "required": ["queries"]}
