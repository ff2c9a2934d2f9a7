"""A channel's latest messages, quoted, for a digest or a catch-up with no model to write it."""

from collections.abc import Sequence

from graphs.check.markup import literal
from graphs.events import Answer, Claim
from graphs.evidence import Passage
from graphs.sources.citations import sources_of
from graphs.text.phrases import shorten

MOST_MESSAGES = 10
MOST_CHARS = 280


def quote_latest(messages: Sequence[Passage], introduction: str) -> Answer:
    """`messages` are in reading order, and each is its own source."""
    latest = list({message["url"]: message for message in messages}.values())[-MOST_MESSAGES:]
    paragraphs, claims = [introduction], []
    for number, message in enumerate(latest, 1):
        line = " ".join(message["text"].split())
        words = shorten(line, MOST_CHARS)
        paragraphs.append(f"> {literal(words)} [{number}]")
        claims.append(Claim(sentence=words, passages=[message]))
    left_out = f"I quoted the last {len(latest)} of {len(messages):,} messages."
    return Answer(
        text="\n\n".join(paragraphs),
        sources=list(sources_of(latest).values()),
        claims=claims,
        notes=[left_out] if len(latest) < len(messages) else [],
    )
