"""Keeps a follow-up from citing text that the team's documents no longer hold, or overrule.

A web page is not fetched again, which would delay every reply. It is dated.
"""

import asyncio
from collections.abc import Sequence
from zoneinfo import ZoneInfo

from langchain_core.messages import AnyMessage

from graphs.assistant.extras import extras_of
from graphs.assistant.state import this_turn
from graphs.context import Context
from graphs.evidence import Passage
from graphs.sources.audiences import hidden_passages
from graphs.sources.open import open_document, with_team_answers
from graphs.sources.passages import distinct, key_of
from graphs.sources.ranking import select
from graphs.sources.store import KNOWN_PASSAGES, cited_lately, results_in
from graphs.sources.team_answers import SOURCE_PREFIX

_NOTE_END = " that I cited."
_MOST_CHARS = 4000  # of the passage that takes an outdated one's place


def with_time(question: AnyMessage, context: Context) -> AnyMessage:
    """Return the question with its time, by which later turns date the pages that it read."""
    now = context.now.astimezone(ZoneInfo(context.asker.timezone))
    extras = extras_of(question) | {"asked_at": f"{now.day} {now:%b %Y at %H:%M %Z}"}
    return question.model_copy(update={"additional_kwargs": extras})


async def with_changes(
    question: AnyMessage, earlier: Sequence[AnyMessage], context: Context
) -> AnyMessage:
    """Return the question with the keys of outdated passages, and the text that replaced them."""
    library, cited = context.library, cited_lately(earlier)
    carried = [
        passage
        for passage in [*cited, *results_in(earlier).passages[-4 * KNOWN_PASSAGES :]]
        if library.is_indexed(passage) and "edited_by" not in passage
    ]
    hidden = await hidden_passages(carried, context)  # a note must not name them
    carried = [passage for passage in carried if passage not in hidden]
    urls = list({passage["url"] for passage in carried})
    now = dict(
        zip(urls, await asyncio.gather(*(open_document(url, context) for url in urls)), strict=True)
    )
    words = {url: list(map(_words, passages)) for url, passages in now.items()}
    texts = {url: " ".join(each) for url, each in words.items()}
    outdated = {key_of(p) for p in carried if _words(p) not in texts[p["url"]]}
    # A passage that has been added to still holds its old words, as does one that was cut short.
    grown = [
        new
        for url, said in [(old["url"], _words(old)) for old in cited if old["url"] in now]
        for new, says in zip(now[url], words[url], strict=True)
        if said in says and said != says
    ]
    corrections = [one for one in await with_team_answers(carried, context) if "overrides" in one]
    extras = extras_of(question).copy()
    if not (outdated or grown or corrections or "outdated" in extras):
        return question

    news = outdated.difference(results_in(this_turn(earlier)[:1]).outdated)
    changed = [passage for passage in cited if key_of(passage) in news]
    successors = [
        new
        for old in changed
        for new in select(now[old["url"]], [old["text"]], budget_chars=_MOST_CHARS, limit=1)
    ]
    notes = [_note(old, is_there=bool(now[old["url"]])) for old in changed]
    # A question that is retried has been through here before.
    own = [p for p in extras.get("passages", []) if not library.is_indexed(p)]
    own_notes = [note for note in extras.get("notes", []) if not note.endswith(_NOTE_END)]
    extras["outdated"] = sorted(outdated)
    extras["passages"] = distinct([*own, *corrections, *successors, *grown])
    extras["notes"] = list(dict.fromkeys([*own_notes, *notes]))
    return question.model_copy(update={"additional_kwargs": extras})


def _note(old: Passage, *, is_there: bool) -> str:
    if old.get("source", "").startswith(SOURCE_PREFIX):
        return f"The team has {'changed' if is_there else 'withdrawn'} the answer{_NOTE_END}"
    if is_there:
        return f"{old['title']} no longer has the text{_NOTE_END}"
    return f"I can no longer open the copy of {old['title']}{_NOTE_END}"


def _words(passage: Passage) -> str:
    """Return the text with single spaces, and without the ellipsis of one that was cut short."""
    return " ".join(passage["text"].split()).removesuffix("…")
