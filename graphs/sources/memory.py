"""Facts that people asked Footnote to keep. Each belongs to the DM or channel where it was told."""

import re
import time
from dataclasses import dataclass
from datetime import date, datetime
from hashlib import sha256
from zoneinfo import ZoneInfo

from langgraph.runtime import Runtime
from langgraph.store.base import BaseStore

from graphs.context import Context, Person, Place
from graphs.errors import Failure
from graphs.evidence import Passage
from graphs.text.terms import terms

MOST_FACTS = 500
MOST_CHARS = 500
DIGEST_FACTS = 12
ROOT = "memory"
_LISTED = re.compile(
    r"^- .* \(told by .*\)$|^\[\d+\] Remembered \(told by .*?\):\s.*", re.MULTILINE
)


@dataclass(frozen=True)
class Fact:
    key: str
    text: str
    by: str  # a person's id
    name: str
    at: float
    timezone: str = "UTC"  # the teller's

    @property
    def day(self) -> date:
        return datetime.fromtimestamp(self.at, ZoneInfo(self.timezone)).date()

    @property
    def credit(self) -> str:
        return f"(told by {self.name or 'the user'} on {self.day})"


@dataclass(frozen=True)
class Memory:
    """The facts of one DM or channel."""

    store: BaseStore
    place: Place

    @property
    def _namespace(self) -> tuple[str, ...]:
        # The last part keeps C1 from matching C12, since stores search by prefix.
        return (ROOT, self.place.id, "facts")

    async def facts(self) -> list[Fact]:
        """Return the facts, newest first."""
        items = await self.store.asearch(self._namespace, limit=MOST_FACTS)
        return sorted((Fact(item.key, **item.value) for item in items), key=lambda f: -f.at)

    async def keep(self, text: str, person: Person, replaces: str = "") -> Fact | None:
        """Store a fact, and return the one that it replaced. `replaces` has that one's words."""
        if not (text := " ".join(text.split())):
            raise Failure("Nothing was stored: say what to remember.")
        if len(text) > MOST_CHARS:
            raise Failure(f"Nothing was stored: a memory holds up to {MOST_CHARS} characters.")
        facts = await self.facts()
        key = sha256(f"{person.id} {text.casefold()}".encode()).hexdigest()[:16]
        named = _named(facts, replaces, person)
        is_new = all(fact.key != key for fact in facts)  # a retried turn has stored it already
        if is_new and replaces.strip() and facts and not named:
            raise Failure(
                "Nothing was stored, as no fact has the words in `replaces`. Copy them from one "
                f"of these, or leave it empty:\n{listed(in_digest(facts, replaces))}"
            )
        if is_new and len(facts) - len(named) >= MOST_FACTS:
            raise Failure(
                f"Nothing was stored: there are {MOST_FACTS} memories here already. "
                "Delete some with /footnote memory."
            )
        teller = {"by": person.id, "name": person.name, "timezone": person.timezone}
        await self.store.aput(self._namespace, key, {"text": text, "at": time.time(), **teller})
        replaced = [fact for fact in named if fact.key != key]
        for fact in replaced:
            await self.drop(fact.key)
        return next(iter(replaced), None)

    async def drop(self, key: str) -> None:
        await self.store.adelete(self._namespace, key)


async def facts_for(runtime: Runtime[Context]) -> list[Fact]:
    """Return the facts of a run's place, newest first. A graph with no store has none."""
    return await Memory(runtime.store, runtime.context.place).facts() if runtime.store else []


def _named(facts: list[Fact], words: str, person: Person) -> list[Fact]:
    """Return the facts with exactly these words, or only the person's own if they told one."""

    def spelling(text: str) -> str:
        return " ".join(text.split()).strip("-. ").casefold()

    if not words.strip():
        return []
    named = [
        fact for fact in facts if spelling(words) in (spelling(fact.text), spelling(listed([fact])))
    ]
    return [fact for fact in named if fact.by == person.id] or named


def closest(facts: list[Fact], words: str) -> list[tuple[int, Fact]]:
    """Return each fact with the number of words that it shares with `words`, the closest first."""
    wanted = set(terms(words))
    scored = [(len(wanted.intersection(terms(fact.text))), fact) for fact in facts]
    return sorted(scored, key=lambda pair: -pair[0])


def listed(facts: list[Fact]) -> str:
    return "\n".join(f"- {fact.text} {fact.credit}" for fact in facts)


def as_passages(facts: list[Fact]) -> list[Passage]:
    """Return the facts as sources, each named for who said it and when.

    The oldest comes first, so that a new one does not renumber them between two steps.
    """
    return [
        Passage(
            title=f"Remembered {fact.credit}",
            url=f"{ROOT}:{fact.key}",
            text=fact.text,
            origin="memory",
        )
        for fact in reversed(facts)
    ]


def without_memories(text: str) -> str:
    """Return a prompt less its listed and numbered facts, for a record that outlives them."""
    return _LISTED.sub("- (a memory, not recorded)", text) if "(told by " in text else text


def in_digest(facts: list[Fact], question: str) -> list[Fact]:
    """Return the facts that a prompt shows: those that bear on the question, then the newest."""
    chosen = {fact.key for _, fact in closest(facts, question)[:DIGEST_FACTS]}
    return [fact for fact in facts if fact.key in chosen]


def digest(facts: list[Fact], question: str) -> str:
    """Return the paragraph of a prompt that lists the facts, or "" if there are none."""
    if not (shown := in_digest(facts, question)):
        return ""
    rest = len(facts) - len(shown)
    more = f"\n{rest} more can be found with `recall`." if rest else ""
    return f"You were asked to remember:\n{listed(shown)}{more}"
