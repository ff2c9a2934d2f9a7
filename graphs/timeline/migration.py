"""Reads the checkpoints that formats 1 and 2 stored as today's graphs expect them.

It is the only code that knows their nodes and keys. Rows are migrated as they are read, so a start
waits for nothing. The nodes that pause kept their names, and so their interrupts and decisions.
"""

from collections.abc import Mapping
from typing import Any, cast

from langgraph.checkpoint.base import ChannelVersions, Checkpoint, CheckpointTuple

from graphs.check import narration as check
from graphs.narration import Wording
from graphs.nesting import INTERRUPT
from graphs.sources.passages import FILE, key_of

FORMER_STEP = "former_step"
"""In a checkpoint's metadata: the name that the step after it had."""

FORMER_WORDINGS = {
    **check.NARRATION.steps,
    "prepare": Wording("Start the research", "Started the research."),
    "gather": Wording("Choose the evidence", "Chose the passages to keep as evidence."),
    "summarise": Wording("Go through long sources", "Went through the long sources."),
    "follow_names": Wording("Follow names in the evidence", "Chose names to look up."),
    "admit": Wording("Say that nothing was found", "Found nothing new to answer from."),
    "decline": Wording("End without searching", "Ended without searching."),
}
# The subgraph is given the verdicts so far, and goes on from them.
_NOW_IN_CHECK = dict.fromkeys(("judge", "revise", "rejudge"), "check")
_SUCCESSORS = {  # by namespace
    **dict.fromkeys(("", "watch", "fact_check", "compare_versions"), _NOW_IN_CHECK),
    "research": {
        **_NOW_IN_CHECK,
        "prepare": "plan",
        "gather": "reflect",
        "summarise": "reflect",
        "follow_names": "quote",
        "admit": "quote",
        "decline": "quote",
    },
}
_NEXT, _MARK = "branch:to:", ".migrated."
_GONE = {
    *("watch", "fact_check", "background", "depth", "digging", "watching", "checking_message"),
    *("old", "objection", "opened", "pinned", "whole", "partial", "may_summarise", "judged"),
    *("section_notes", "search_down", "search_failed", "fell_back", "hopped", "problems"),
    *("notes", "suggestions"),
}


def migrated(saved: CheckpointTuple) -> CheckpointTuple:
    """Return the checkpoint with today's nodes and keys."""
    namespace = saved.config["configurable"].get("checkpoint_ns", "")
    if namespace == "research" and f"{_NEXT}prepare" in saved.checkpoint["channel_versions"]:
        saved = _with_research_state(saved)
    return _with_successors(saved, _SUCCESSORS.get(namespace, {}))


def with_migrated(new_versions: ChannelVersions, checkpoint: Checkpoint) -> ChannelVersions:
    """Return the channels to store. Postgres keeps only those that it is told are new."""
    versions = checkpoint["channel_versions"].items()
    return {**new_versions, **{key: version for key, version in versions if _MARK in str(version)}}


def step_name(name: str) -> str:
    """Return today's name for a stored breakpoint, such as `research/gather`."""
    graph, _, node = name.rpartition("/")
    if (successor := _SUCCESSORS.get(graph, {}).get(node)) is None:
        return name
    return f"check/{node}" if node in _NOW_IN_CHECK else f"{graph}/{successor}"


def _with_successors(saved: CheckpointTuple, successors: Mapping[str, str]) -> CheckpointTuple:
    """Send a run that stands before a node that is gone to the node that took over its work."""
    renamed = {_NEXT + name: _NEXT + successor for name, successor in successors.items()}
    writes = [(task, renamed.get(key, key), new) for task, key, new in saved.pending_writes or []]
    values, versions = saved.checkpoint["channel_values"], saved.checkpoint["channel_versions"]
    if (former := next((key for key in renamed if key in values), None)) is None:
        return saved._replace(pending_writes=writes)
    checkpoint = {
        **saved.checkpoint,
        "channel_values": {renamed.get(key, key): value for key, value in values.items()},
        "channel_versions": {key: versions[key] for key in versions.keys() - renamed.keys()}
        | {renamed[former]: versions[former]},
        "updated_channels": [renamed[former]],
    }
    return saved._replace(
        checkpoint=cast(Checkpoint, checkpoint),
        metadata=cast(Any, {**saved.metadata, FORMER_STEP: former.removeprefix(_NEXT)}),
        pending_writes=writes,
    )


def _with_research_state(saved: CheckpointTuple) -> CheckpointTuple:
    versions, old = saved.checkpoint["channel_versions"], saved.checkpoint["channel_values"]
    values = {key: value for key, value in old.items() if key not in _GONE}
    if "depth" in old and not {"__start__", f"{_NEXT}prepare"} & old.keys():
        values |= _state(old)
    # A version of their own makes `with_migrated` store the values again, under their new keys.
    version = f"{max(map(str, versions.values()))}{_MARK}{saved.checkpoint['id']}"
    checkpoint = {
        **saved.checkpoint,
        "channel_values": values,
        "channel_versions": dict.fromkeys(values, version),
        "versions_seen": {INTERRUPT: dict.fromkeys(values, version)},
        "updated_channels": sorted(values),
    }
    return saved._replace(checkpoint=cast(Checkpoint, checkpoint))


def _state(old: Mapping[str, Any]) -> dict[str, Any]:
    partial, kept = old.get("partial", {}), old.get("kept", [])
    results = {
        "notes": [*old["notes"], *old["problems"][:4]],
        "suggestions": old["suggestions"],
        "section_notes": old.get("section_notes", []),
        "read_whole": old.get("whole", []),
        "read_in_part": list(partial),
        "outlines": list(partial.values()),
        "breakdowns": old["searched"] if old.get("search_failed") else [],
        "fallbacks": ["search"] if old["search_down"] or old.get("fell_back") else [],
    }
    state = {
        "conversation": old["background"],
        "effort": old["depth"],
        "deeper": old["digging"],
        "seen": old.get("old", []),
        "supplied": old["pinned"],
        "results": results,
        "scope": old.get("scope", "all"),
        **{key: old.get(key, []) for key in ("openings", "channels", "kept", "newly_seen")},
    }
    if f"{_NEXT}plan" in old:  # today's `plan` starts from the brief, which `prepare` had emptied
        state["known"] = old["passages"]
        state["cited"] = [passage for passage in old["passages"] if key_of(passage) in kept]
        state["files"] = [address.removeprefix(FILE) for address in old["pinned"]]
    if f"{_NEXT}decline" in old:  # nothing may be answered from a plan that was refused
        state["passages"] = []
    return state
