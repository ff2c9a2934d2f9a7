"""A long answer as a summary in the chat and a Markdown file with all of it."""

import re
from urllib.parse import quote

from graphs.check.citations.markup import literal
from graphs.events import Answer, Attachment, Source
from graphs.reading.sentences import sentence_spans
from graphs.sources.numbering import address_of

LONG_CHARS = 3500
SUMMARY_CHARS = 1200
_LEADING_HEADINGS = re.compile(r"\A\s*(?:#{1,6} .*\s*)*")
_SECTION = re.compile(r"^ {0,3}(?:#{1,6} |\||```|~~~)", re.MULTILINE)


def condense(answer: Answer, question: str) -> Answer:
    """The summary is the report's own opening, so it is as checked as the rest."""
    if len(answer.text) <= LONG_CHARS:
        return answer
    file = Attachment(name=_file_name(question), content=_document(answer, question).encode())
    return answer.model_copy(
        update={
            "text": _opening(answer.text),
            "attachments": [*answer.attachments, file],
            "notes": [*answer.notes, f"This is the summary. The full report is in {file.name}."],
        }
    )


def _opening(text: str) -> str:
    """The prose before the first section, table or code block, else the first paragraph."""
    for part in _SECTION.split(_LEADING_HEADINGS.sub("", text))[:1] + re.findall(
        r"\n\n(\w.*)", text
    ):
        if ends := [end for _, end in sentence_spans(part) if end <= SUMMARY_CHARS]:
            return part[: ends[-1]].strip()
    return "The answer is too long for a message."


def _document(answer: Answer, question: str) -> str:
    parts = [f"# {literal(question)}", answer.text]
    if answer.unsupported:
        parts += ["## Not found in the sources", _bullets(answer.unsupported)]
    if answer.sources:
        listed = (f"{n}. {_link(source)}" for n, source in enumerate(answer.sources, 1))
        parts += ["## Sources", "\n".join(listed)]
    if answer.small_print:
        parts += ["## Notes", _bullets(answer.small_print)]
    return "\n\n".join(parts) + "\n"


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {literal(line)}" for line in lines)


def _link(source: Source) -> str:
    places = (_linked(one.name, one.link) for one in source.locations if one.name)
    return " · ".join([_linked(source.title or source.url, address_of(source)), *places])


def _linked(label: str, url: str) -> str:
    if not url.startswith(("http://", "https://")):
        return literal(label)
    address = quote(url, safe="%/:?#@!$&'*+,;=~")
    return f"[{literal(label)}]({address})"


def _file_name(question: str) -> str:
    words = "-".join(re.findall(r"\w+", question.casefold())[:8])
    return f"{words[:60].strip('-') or 'report'}.md"
