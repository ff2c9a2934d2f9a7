"""The coach's steps as History and step mode word them."""

from graphs.narration import Editable, Narration, Values, Wording
from graphs.plurals import counted

_AGENTS = {"data": "your training data", "planner": "the planner", "chat": "a reply in words"}


def _chose(_: Values, update: Values) -> str:
    agent = _AGENTS.get(update.get("agent", ""))
    return f"Turned to {agent}." if agent else "Found nothing more to do."


def _faulted(_: Values, update: Values) -> str:
    best = update.get("best") or {}
    faults = len(best.get("findings", [])) + len(best.get("remarks", []))
    return f"Checked the draft and found {counted(faults, 'fault') if faults else 'no fault'}."


def _decided(_: Values, update: Values) -> str:
    return "The plan was approved." if update.get("approved") else "The plan was not approved."


NARRATION = Narration(
    steps={
        "prepare": Wording("Take the request", "Took the request."),
        "supervisor": Wording("Choose what to do next", _chose),
        "data": Wording("Work with your training data", "Worked with your training data."),
        "planner": Wording("Make a plan", "Finished planning."),
        "chat": Wording("Reply in words", "Replied in words."),
        "report": Wording("Put the answer together", "Put the answer together."),
        "planner/study": Wording("Study your recent training", "Studied your recent training."),
        "planner/draft": Wording("Draft the plan", "Drafted the plan."),
        "planner/critique": Wording("Check the draft", _faulted),
        "planner/revise": Wording("Revise the draft", "Revised the draft."),
        "planner/approve": Wording("Ask for approval", _decided),
        "planner/save": Wording("Save the plan", "Saved the plan."),
    },
    editable=[Editable("question")],
)
