"""One sample of each kind of message, made by the views that make the real ones."""

import time
from dataclasses import dataclass

from bot.domain.kinds import OpenThread
from bot.domain.schedule import Schedule
from bot.domain.thread import Thread
from bot.views import answer, notices, pause, progress
from bot.views.blocks import Message, note
from graphs.events import Answer, Attachment, Pause, Searching, Source
from graphs.tools.charts import ChartPanel, Series, draw

LINK = "https://example.com/footnote"
_FORMATTED = """## Sample answer

This has **bold** words, `code` and a citation [1]. It must not notify @here or <!channel>.

- a list

```python
print(1 < 2 & 3)
```

| Item | Amount |
|---|---|
| Pens | 100 |
"""
_QUERY = "SELECT item, sum(2 * amount * price)\nFROM sample\nWHERE amount > 1\nGROUP BY item"


@dataclass(frozen=True)
class Sample:
    name: str
    messages: list[Message]
    words: tuple[str, ...]  # what must still be there when it is read back
    link: str = ""  # an address that Slack must have made a link of


def samples(turn: str, user: str) -> list[Sample]:
    """Return samples whose buttons carry `turn`, which does not exist, so they run nothing."""
    formatted = Answer(
        text=_FORMATTED,
        sources=[Source(title="Sample source", url=LINK)],
        calculations=["2 × 3 = 6"],
    )
    columns = [f"Column{number}" for number in range(1, 26)]
    wide = "\n".join("|".join(row) for row in (columns, ["---"] * 25, ["1"] * 25))
    long = "\n\n".join(f"Paragraph{n} " + "tests the limit on length. " * 18 for n in range(1, 27))
    asking = Pause(kind="approval", title="Run a sample?", arguments={"amount": 717})
    computed = Answer(text="Pens come to 100.", queries=[_QUERY])
    daily = Schedule(every="daily", timezone="UTC")
    watch = OpenThread(
        thread=Thread(team="", channel=""), user=user, text="Any news?", schedule=daily
    )
    return [
        Sample("An answer", answer.messages(formatted, turn), ("bold", "print(1", "Pens"), LINK),
        Sample("A wide table", answer.messages(Answer(text=wide), turn), tuple(columns)),
        Sample(
            "A long answer", answer.messages(Answer(text=long), turn), ("Paragraph1", "Paragraph26")
        ),
        Sample("A query", answer.messages(computed, turn), ("2 * amount * price", "GROUP BY")),
        Sample("A watch", [notices.question(watch, daily.after(time.time()))], ("Any news?",)),
        Sample("An approval card", [pause.card(asking, turn, user)], ("717", "Approve")),
        Sample("A failure", [notices.failure("A sample failure.", turn)], ("Retry",)),
    ]


def progress_samples(turn: str) -> tuple[Message, Message]:
    """Return a progress message, and what it is edited into."""
    trail = progress.Trail()
    trail.add(Searching(queries=["a sample"]))
    return progress.under_way(trail, turn), note("A sample of finished progress")


def sample_chart() -> Attachment:
    """Draw a chart. It blocks for about a second, so call it in a thread."""
    amounts = Series("Amount", [100, 40], ["100", "40"])
    image = draw(["Pens", "Pads"], [ChartPanel("bar", "A sample chart", [amounts])])
    return Attachment(name="sample.png", content=image)
