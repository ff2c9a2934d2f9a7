"""The progress message: the stages so far, and the line that Evidence keeps of them."""

from dataclasses import dataclass, field

from bot.domain.ending import Ending
from bot.views.blocks import Message, actions, button, markdown
from bot.views.markdown import inert, literal
from graphs.events import Drafting, Event, Found, Reflecting, Searching, Working, Writing
from graphs.text.phrases import clipped, counted

CHANGING_COURSE = "Changing course"
MOST_STAGES = 10
DRAFT_CHARS = 2500
DRAFT_LINES = 40  # each may be a heading, and a message holds 50 blocks


@dataclass
class TrailStage:
    label: str
    detail: str = ""
    sources: set[str] = field(default_factory=set)


@dataclass
class Trail:
    """The stages that a turn has been through.

    Earlier stages stay in view, since edits are too rare to show each in its moment.
    """

    stages: list[TrailStage] = field(default_factory=list)
    draft: str = ""
    changes: int = 0  # counts the events, so that an edit is made only after a new one
    searches: int = 0
    sources: set[str] = field(default_factory=set)

    def add(self, event: Event) -> None:
        self.changes += 1
        self.draft = event.text if isinstance(event, Drafting) else ""
        match event:
            case Searching(queries=queries):
                self.searches += len(queries)
                self.stages.append(TrailStage("Searching", " · ".join(f"“{q}”" for q in queries)))
            case Found(sources=sources):
                found = {source.url or source.title for source in sources}
                self.sources |= found
                if self.stages:
                    self.stages[-1].sources |= found
            case Reflecting(gap=gap):
                self._enter("Reflecting", gap)
            case Writing():
                self._enter("Writing", "")
            case Working(label=label, detail=detail):
                self._enter(label, detail)

    def summary(self, seconds: float, ending: Ending) -> str:
        """Return the line that Evidence keeps, or "" if nothing is worth one."""
        sources = len(self.sources) or len(ending.answer.sources if ending.answer else ())
        took = f"{seconds:.0f} s" if seconds >= 1 else "under 1 s"
        if self.searches:
            searches = counted(self.searches, "search", "searches")
            is_steered = any(stage.label == CHANGING_COURSE for stage in self.stages)
            steered = "Changed course · " if is_steered else ""
            return f"{steered}{searches} · {counted(sources, 'source')} · {took}"
        labels = list(dict.fromkeys(stage.label for stage in self.stages))
        return f"{' → '.join(labels)} · {took}" if len(labels) > 1 else ""

    def _enter(self, label: str, detail: str) -> None:
        if self.stages and self.stages[-1].label == label:
            self.stages[-1].detail = detail
        else:
            self.stages.append(TrailStage(label, detail))


def under_way(trail: Trail, turn: str) -> Message:
    stop = actions(button("Stop", "stop", turn))
    if trail.draft.strip():
        opening = "\n".join(trail.draft[:DRAFT_CHARS].split("\n")[:DRAFT_LINES])
        return Message("Writing…", [markdown(inert(opening + " …")), stop])
    *done, current = trail.stages[-MOST_STAGES:] or [TrailStage("Thinking")]
    lines = [
        *(f"✓ {_line(stage, stage.label)}" for stage in done),
        _line(current, f"{current.label}…"),
    ]
    return Message(f"{current.label}…", [markdown("\n\n".join(lines)), stop])


def _line(stage: TrailStage, label: str) -> str:
    found = f" ({counted(len(stage.sources), 'source')} found)" if stage.sources else ""
    detail = clipped(stage.detail, 400)
    return f"**{literal(label)}** {literal(detail)}{found}".strip()
