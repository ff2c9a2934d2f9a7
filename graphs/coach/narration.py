"""The words for the coach's steps in History and step mode."""

from collections.abc import Callable

from graphs.narration import Editable, Narration, Values, Wording
from graphs.text.phrases import counted
from graphs.timeline.state_text import without_markup

_AGENTS = {"data": "your training data", "planner": "the planner", "chat": "a reply in words"}


def _chose(_: Values, update: Values) -> str:
    agent = _AGENTS.get(update.get("agent", ""))
    return f"Turned to {agent}." if agent else "Found nothing more to do."


def _faulted(_: Values, update: Values) -> str:
    best = update.get("best") or {}
    faults = len(best.get("findings", [])) + len(best.get("remarks", []))
    return f"Checked the draft and found {counted(faults, 'fault') if faults else 'no fault'}."


def _adding(done: str) -> Callable[[Values, Values], str]:
    """Word a step by what it added to the answer, such as the session that it deleted."""

    def told(given: Values, update: Values) -> str:
        added = update.get("sections", [])[len(given.get("sections", [])) :]
        return f"{done}: {without_markup(*added)}" if added else f"{done}."

    return told


NARRATION = Narration(
    steps={
        "prepare": Wording("Take the request", "Took the request."),
        "supervisor": Wording("Choose what to do next", _chose),
        "data": Wording("Work with your training data", _adding("Worked with your training data")),
        "planner": Wording("Make a plan", "Finished planning."),
        "chat": Wording("Reply in words", _adding("Replied")),
        "report": Wording("Put the answer together", "Put the answer together."),
        "planner/study": Wording("Study your recent training", "Studied your recent training."),
        "planner/draft": Wording("Draft the plan", "Drafted the plan."),
        "planner/critique": Wording("Check the draft", _faulted),
        "planner/revise": Wording("Revise the draft", "Revised the draft."),
        "planner/approve": Wording("Ask for approval", "Asked whether to save the plan."),
        "planner/save": Wording("Save the plan", "Saved the plan."),
    },
    editable=[Editable("question")],
)
