"""The dated note on an answer that is out of date, and the reply that tells its asker."""

from collections.abc import Sequence

from bot.domain.ending import OutdatedNote
from bot.domain.thread import is_bot_id
from bot.views.blocks import Block, Message, context, linked, mrkdwn, plain, quote, section
from bot.views.markdown import literal
from graphs.events import Answer
from graphs.helpdesk.recheck import Lapse
from graphs.text.phrases import counted, shorten

MOST_NAMED, MOST_TOLD = 2, 6  # statements in the note, and in the reply
STATEMENT_CHARS, WORDS_CHARS = 200, 700
_FINDINGS = {
    "differs": "{source} now says:",
    "gone": "That is no longer in {source}, and I found it in no other source.",
    "changed": "The words that I quoted from {source} have changed.",
    "overridden": "The page that I quoted is now overridden: {source}.",
}


def note_lines(answer: Answer, notes: Sequence[OutdatedNote]) -> list[str]:
    """Return a line of plain text for each note."""
    lines = []
    for note in notes:
        named = [_statement(answer, index) for index in note.claims[:MOST_NAMED]]
        if rest := note.claims[MOST_NAMED:]:
            named.append(counted(len(rest), "more statement"))
        finding = "this no longer holds" if note.is_judged else "the source changed for"
        day = f"{note.day.day} {note.day:%B %Y}"
        lines.append(f"On {day}, I found that {finding}: {' and '.join(named)}")
    return lines


def with_notes(answer: Answer, notes: Sequence[OutdatedNote]) -> Answer:
    """Return the answer with the notes first, where whoever is forwarded it will see them."""
    lines = [f"> ⚠ {literal(line)} See my later reply." for line in note_lines(answer, notes)]
    return answer.model_copy(update={"text": "\n\n".join([*lines, answer.text])})


def news(answer: Answer, note: OutdatedNote, asker: str, link: str) -> Message:
    """Return the reply that tells the asker what the sources say now."""
    verdict = "is out of date" if note.is_judged else "may be out of date"
    opening = "My" if is_bot_id(asker) else f"<@{asker}>, my"
    blocks: list[Block] = [section(mrkdwn(f"{opening} {linked('answer', link)} {verdict}."))]
    for lapse in note.untold[:MOST_TOLD]:
        blocks += _finding(answer, lapse)
    if rest := note.untold[MOST_TOLD:]:
        more = f"The same goes for {counted(len(rest), 'more statement')}. Ask again to see all."
        blocks.append(context(plain(more)))
    return Message(f"An answer that I gave you {verdict}.", blocks)


def _finding(answer: Answer, lapse: Lapse) -> list[Block]:
    found = _FINDINGS[lapse.kind].format(source=linked(shorten(lapse.title, 100), lapse.link))
    return [
        context(plain(f"I said: {_statement(answer, lapse.claim)}")),
        section(mrkdwn(found)),
        *([quote(shorten(lapse.words, WORDS_CHARS))] if lapse.words else []),
    ]


def _statement(answer: Answer, index: int) -> str:
    words = answer.claims[index].sentence.replace("**", "").split()
    return f"“{shorten(' '.join(words), STATEMENT_CHARS)}”"
