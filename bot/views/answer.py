"""An answer as one message or several: the text, its sources, then the small print and buttons."""

import re

from bot.views import exports
from bot.views.blocks import Block, Message, actions, button, context, markdown, menu, plain
from bot.views.markdown import inert, link, link_citations, literal
from bot.views.splitting import split_markdown
from graphs.events import Answer, Source
from graphs.settings.search import DOCUMENTS
from graphs.sources.index.scope import SCHEME
from graphs.sources.numbering import address_of, without_citations
from graphs.sources.team_answers import SOURCE_PREFIX
from graphs.text import shorten

SMALL_PRINT_CHARS = 1500
TITLE_CHARS = 100
MOST_LOCATIONS = 4
MOST_BUTTONS = 25


def messages(answer: Answer, turn: str, *, has_history: bool = True) -> list[Message]:
    lines, long_lines = _small_print(answer)
    body = link_citations(inert(answer.text), answer.sources)
    queries = (inert(_fenced(query, "sql")) for query in answer.queries)
    text = "\n\n".join(filter(None, [body, *queries, long_lines, *_links(answer)]))
    footer = [
        *(context(plain(line)) for line in lines),
        *_own(answer, turn),
        _buttons(answer, turn, has_history),
    ]
    parts = split_markdown(
        text, reserve_chars=sum(map(len, lines)) + 100, reserve_blocks=len(footer)
    )
    *first, last = [Message(_preview(part), [markdown(part)]) for part in parts or ["…"]]
    opening = _preview(without_citations(answer.text) if answer.sources else answer.text)
    whole = [*first, Message(last.text, [*last.blocks, *footer])]
    return [Message(opening, whole[0].blocks), *whole[1:]]


def _small_print(answer: Answer) -> tuple[list[str], str]:
    """Lines for context blocks, and Markdown for whatever is too long for them."""
    working = [] if _has_evidence(answer) else answer.calculations  # or Evidence shows it
    lines = ["\n".join(group) for group in (working, answer.small_print) if group]
    short = [line for line in lines if len(line) <= SMALL_PRINT_CHARS]
    fenced = (_fenced(line) for line in lines if line not in short)
    return short, inert("\n\n".join(fenced))


def _has_evidence(answer: Answer) -> bool:
    return bool(answer.claims or answer.changes)


def _fenced(text: str, language: str = "") -> str:
    return f"````{language}\n{text.replace('````', '')}\n````"


def _links(answer: Answer) -> list[str]:
    sources = [f"{number}. {_source(source)}" for number, source in enumerate(answer.sources, 1)]
    suggestions = " · ".join(link(each.title, each.url) for each in answer.suggestions)
    return [
        *(["**Sources**", "\n".join(sources)] if sources else []),
        f"Search on Google: {suggestions}" if suggestions else "",
    ]


def _source(source: Source) -> str:
    """Its title, then the sections or pages that are cited, each linked where it can be."""
    title = link(shorten(source.title, TITLE_CHARS), address_of(source))
    named = [location for location in source.locations if location.name]
    places = [link(shorten(one.name, TITLE_CHARS), one.link) for one in named[:MOST_LOCATIONS]]
    if rest := named[MOST_LOCATIONS:]:
        places.append(f"{len(rest)} more")
    return " · ".join([title + _file_of(source), *places])


def _file_of(source: Source) -> str:
    """A document's path and date. An answer that 0.1 stored has only the address."""
    if source.source.startswith(SOURCE_PREFIX):
        return ""
    path = source.path or (source.url.removeprefix(SCHEME) if source.url.startswith(SCHEME) else "")
    if source.source not in ("", DOCUMENTS):
        path = f"{source.source}/{path}"
    details = ", ".join(filter(None, [literal(shorten(path, TITLE_CHARS)), source.modified]))
    return f" ({details})" if details else ""


def _own(answer: Answer, turn: str) -> list[Block]:
    """Return the row of buttons that the answer's graph asked for, if there are any."""
    own = [
        button(each.label, f"{each.action}.{number}", f"{turn}@{number}")
        for number, each in enumerate(answer.buttons[:MOST_BUTTONS])
    ]
    return [actions(*own)] if own else []


def _buttons(answer: Answer, turn: str, has_history: bool) -> Block:
    """One way to look behind the answer, and the votes. The rest goes in a menu."""
    ways = [
        *([button("Evidence", "evidence", turn)] if _has_evidence(answer) else []),
        *([button("History", "history", turn)] if has_history else []),
        *([button("Dig deeper", "deeper", turn)] if answer.researched else []),
    ]
    more = [*ways[1:], *(exports.buttons(answer, turn) if exports.is_sendable(answer) else [])]
    return actions(
        *([button("Retry", "retry", turn)] if answer.retryable else []),
        *ways[:1],
        button("👍", "vote.up", turn),
        button("👎", "vote.down", turn),
        *([menu(more)] if more else []),
    )


def _preview(text: str) -> str:
    """For a notification, which shows no formatting."""
    bare = re.sub(
        r"(?<!\w)\*\*(?=\S)|(?<=\S)\*\*(?!\w)|^#+ |!?\[([^\]]*)\]\([^)]*\)",
        r"\1",
        text[:600],
        flags=re.M,
    )
    return shorten(" ".join(bare.split()), 300) or "Answer"
