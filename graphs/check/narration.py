"""The check's steps in plain words, for History and step mode."""

from graphs.check.verdicts import Verdicts
from graphs.narration import Narration, Values, Wording
from graphs.text.phrases import counted

MOST_LISTED = 5


def _judged(given: Values, result: Values) -> str:
    verdicts = Verdicts.of(result)
    if verdicts.failure and not verdicts.rulings:
        return f"The model could not judge the statements. {verdicts.failure}"
    count = sum(ruling.verdict != "no_claim" for ruling in verdicts.rulings.values())
    return _with_faults(f"Had a model judge {counted(count, 'statement')}.", verdicts.faults)


def _revised(given: Values, result: Values) -> str:
    verdicts = Verdicts.of(result)
    if not verdicts.has_changes:
        return f"Changed nothing. {verdicts.failure}".strip()
    lines = [f"Corrected “{old}” to “{new}”" for new, old in verdicts.corrected.items()]
    removed = [f"Removed {counted(verdicts.removed, 'statement')}."] if verdicts.removed else []
    return "\n".join([*lines[:MOST_LISTED], *removed])


def _rejudged(given: Values, result: Values) -> str:
    return _with_faults("Had a model judge the corrections.", Verdicts.of(result).faults)


def _with_faults(line: str, faults: list[str]) -> str:
    listed = " ".join(f"“{fault}”" for fault in faults[:MOST_LISTED])
    return f"{line} {len(faults)} failed: {listed}" if faults else f"{line} None failed."


CHECK = Wording("Check the citations", "Checked the citations and numbered the sources.")
"""For the node that `add_check` adds to a graph."""

NARRATION = Narration(
    steps={
        "judge": Wording("Judge each statement", _judged),
        "revise": Wording("Correct the draft", _revised),
        "rejudge": Wording("Judge the corrections", _rejudged),
    },
    editable=[],  # its passages are a copy, so they are edited at the caller's `check`
)
