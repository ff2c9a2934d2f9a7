"""An answer as one message or several: the text, its sources, then the small print and buttons."""

import re
from collections.abc import Mapping, Sequence

from bot.views.blocks import Block, Message, actions, button, context, markdown, menu, plain
from bot.views.markdown import block_tokens, inert, link, link_citations, literal
from bot.views.message_parts import split_markdown
from graphs.events import Answer, Source
from graphs.settings.search import DOCUMENTS
from graphs.sources.citations import link_of, without_citations
from graphs.sources.index.scope import SCHEME
from graphs.sources.team_answers import SOURCE_PREFIX
from graphs.text.phrases import clipped, shorten

SMALL_PRINT_CHARS = 1500
TITLE_CHARS = 100
MOST_LOCATIONS = 4
MOST_BUTTONS = 25
LONG_CHARS = 700  # a shorter answer is seldom sent on as a file, so only Evidence offers that


def messages(answer: Answer, turn: str, *, has_history: bool = True) -> list[Message]:
    """Return the answer's messages. The last one has the small print and the buttons."""
    lines, long_lines = _small_print(answer)
    body = link_citations(inert(answer.text), answer.sources)
    queries = (inert(_fenced(query, "sql")) for query in answer.queries)
    text = "\n\n".join(filter(None, [body, *queries, long_lines, *_source_list(answer)]))
    only_asks = answer.outcome == "asks_back" and answer.buttons and not answer.sources
    footer = [
        *(context(plain(line)) for line in lines),
        *_graph_buttons(answer, turn),
        *([] if only_asks else [_standard_buttons(answer, turn, has_history)]),
    ]
    parts = split_markdown(
        text, reserve_chars=sum(map(len, lines)) + 100, reserve_blocks=len(footer)
    )
    opening = without_citations(answer.text) if answer.sources else answer.text
    made = [
        Message(_preview(part if number else opening), [markdown(part)])
        for number, part in enumerate(parts or ["…"])
    ]
    made[-1].blocks.extend(footer)
    return made


def export_buttons(answer: Answer, turn: str) -> list[Block]:
    """Return the buttons that post the answer as a file. Each carries the turn and a format."""
    word = button("Post as a Word file", "export.0", f"{turn}@docx")
    workbook = button("Post as a workbook", "export.1", f"{turn}@xlsx")
    return [word, workbook] if _has_table(answer) else [word]


def _small_print(answer: Answer) -> tuple[list[str], str]:
    """Return the lines for context blocks, and Markdown for whatever is too long for them."""
    working = [] if _has_evidence(answer) else answer.calculations  # Evidence shows them
    lines = ["\n".join(group) for group in (working, answer.small_print) if group]
    short = [line for line in lines if len(line) <= SMALL_PRINT_CHARS]
    fenced = (_fenced(line) for line in lines if line not in short)
    return short, inert("\n\n".join(fenced))


def _has_evidence(answer: Answer) -> bool:
    return bool(answer.claims or answer.changes)


def _has_table(answer: Answer) -> bool:
    text = answer.report or answer.text
    return "|" in text and any(token.type == "table_open" for token, _, _ in block_tokens(text))


def _fenced(text: str, language: str = "") -> str:
    return f"````{language}\n{text.replace('````', '')}\n````"


def _source_list(answer: Answer) -> list[str]:
    sources = _source_lines(answer.sources)
    suggestions = " · ".join(link(each.title, each.url) for each in answer.suggestions)
    return [
        *(["**Sources**", "\n".join(sources)] if sources else []),
        f"Search on Google: {suggestions}" if suggestions else "",
    ]


def _source_lines(sources: Sequence[Source]) -> list[str]:
    """Return a line for each document, however many of its pages or sections are cited."""
    documents: dict[tuple[str, str], dict[int, Source]] = {}
    for number, source in enumerate(sources, 1):
        documents.setdefault((source.url, source.title), {})[number] = source
    if len(documents) == len(sources):
        return [f"{number}. {_source(source)}" for number, source in enumerate(sources, 1)]
    return [f"- {_document(parts)}" for parts in documents.values()]


def _document(parts: Mapping[int, Source]) -> str:
    (number, first), *others = parts.items()
    if not others:
        return f"[{number}] {_source(first)}"
    places = (f"[{n}] {', '.join(_places(part))}".strip() for n, part in parts.items())
    return " · ".join([_title(first, first.url), *places])


def _source(source: Source) -> str:
    return " · ".join([_title(source, link_of(source)), *_places(source)])


def _places(source: Source) -> list[str]:
    """Return the sections or pages that are cited, each linked where it can be."""
    named = [location for location in source.locations if location.name]
    places = [link(shorten(one.name, TITLE_CHARS), one.link) for one in named[:MOST_LOCATIONS]]
    if rest := named[MOST_LOCATIONS:]:
        places.append(f"{len(rest)} more")
    return places


def _title(source: Source, address: str) -> str:
    """Return the linked title, with a document's path and date."""
    title = link(shorten(source.title, TITLE_CHARS), address)
    if source.source.startswith(SOURCE_PREFIX):
        return title
    # An answer that 0.1 stored has no path, but only the address.
    path = source.path or (source.url.removeprefix(SCHEME) if source.url.startswith(SCHEME) else "")
    if source.source not in ("", DOCUMENTS):
        path = f"{source.source}/{path}"
    path = "" if path == source.title else literal(shorten(path, TITLE_CHARS))
    details = ", ".join(filter(None, [path, source.modified]))
    return f"{title} ({details})" if details else title


def _graph_buttons(answer: Answer, turn: str) -> list[Block]:
    """Return the row of buttons that the answer's graph asked for, if there are any."""
    own = [
        button(each.label, f"{each.action}.{number}", f"{turn}@{number}")
        for number, each in enumerate(answer.buttons[:MOST_BUTTONS])
    ]
    return [actions(*own)] if own else []


def _standard_buttons(answer: Answer, turn: str, has_history: bool) -> Block:
    """Return the row with one way to look behind the answer, the votes, and a menu of the rest."""
    ways = [
        *([button("Evidence", "evidence", turn)] if _has_evidence(answer) else []),
        *([button("History", "history", turn)] if has_history else []),
        *([button("Dig deeper", "deeper", turn)] if answer.researched else []),
    ]
    more = ways[1:]
    if len(answer.text) >= LONG_CHARS or _has_table(answer):
        more += export_buttons(answer, turn)
    return actions(
        *([button("Retry", "retry", turn)] if answer.retryable else []),
        *ways[:1],
        button("👍", "vote.up", turn),
        button("👎", "vote.down", turn),
        *([menu(more)] if more else []),
    )


def _preview(text: str) -> str:
    """Return the start of the text for a notification, which shows no formatting."""
    bare = re.sub(
        r"(?<!\w)\*\*(?=\S)|(?<=\S)\*\*(?!\w)|^#+ |!?\[([^\]]*)\]\([^)]*\)",
        r"\1",
        text[:600],
        flags=re.M,
    )
    return clipped(bare, 300) or "Answer"
