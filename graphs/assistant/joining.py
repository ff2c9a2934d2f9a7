"""Joins the answers to a message's several requests into one."""

from collections.abc import Sequence
from typing import Any

from graphs.events import Answer, CheckSummary, Source
from graphs.sources.numbering import cited_numbers, with_citations


def joined(answers: Sequence[Answer]) -> Answer:
    """Return them in order, over one list of sources."""
    if len(answers) == 1:
        return answers[0]
    whole: dict[str, Any] = {}
    for name, usual in Answer(text=""):
        values = [getattr(answer, name) for answer in answers]
        if isinstance(usual, list):
            items = [item for value in values for item in value]
            whole[name] = [item for at, item in enumerate(items) if item not in items[:at]]
        else:
            whole[name] = next((value for value in values if value != usual), usual)

    def renumbered(texts: Sequence[str]) -> str:
        parts = zip(texts, answers, strict=True)
        return "\n\n".join(
            _renumbered(text, each.sources, whole["sources"]) for text, each in parts
        )

    whole["text"] = renumbered([answer.text for answer in answers])
    if whole["report"]:
        whole["report"] = renumbered([answer.report or answer.text for answer in answers])
    if checks := [answer.check for answer in answers if answer.check]:
        counts = {name: sum(getattr(each, name) for each in checks) for name, _ in checks[0]}
        whole["check"] = CheckSummary(**counts)
    outcomes = {answer.outcome for answer in answers}
    if len(outcomes) > 1:
        whole["outcome"] = "asks_back" if "asks_back" in outcomes else "partly"
    return Answer(**whole)


def _renumbered(text: str, own: list[Source], every: list[Source]) -> str:
    def numbers(run: str) -> str:
        cited = cited_numbers(run, len(own))
        return "".join(f"[{every.index(own[n - 1]) + 1}]" for n in cited) or run

    return with_citations(text, numbers)
