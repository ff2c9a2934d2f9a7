"""Short messages: failures, refusals, the opening of a thread, and a file that was refused."""

from bot.domain.kinds import OpenThread
from bot.domain.mrkdwn import plain_text
from bot.domain.thread import Thread
from bot.views import watches
from bot.views.blocks import (
    Block,
    Message,
    actions,
    button,
    context,
    markdown,
    mrkdwn,
    note,
    paragraphs,
    section,
)
from bot.views.markdown import escape, inert
from bot.views.message_parts import split_markdown
from graphs.events import Answer, Attachment
from graphs.export.names import SUMMARY_NOTE
from graphs.text.phrases import shorten

OVERTAKEN = "That has already been decided, or the conversation has moved on. Nothing was run."
MOST_PARTS = 10
TEXT_SUFFIXES = (".csv", ".json", ".md", ".tsv", ".txt")
# Why Slack will never take a post in that thread.
CAUSES = {
    "is_archived": "the channel is archived",
    "not_in_channel": "I am not in the channel",
    "channel_not_found": "I am not in the channel",
    "thread_not_found": "the thread was deleted",
    "message_not_found": "the thread was deleted",
}


def failure(text: str, turn: str) -> Message:
    return Message(
        text, [*paragraphs(shorten(text, 3000)), actions(button("Retry", "retry", turn))]
    )


def retried(text: str, user: str) -> Message:
    return Message(
        text, [*paragraphs(shorten(text, 3000)), context(mrkdwn(f"Retried by <@{user}>"))]
    )


def stopped(user: str, warning: str = "") -> Message:
    advice = escape(warning) or "Ask again, or say “retry”."
    return Message("Stopped.", [context(mrkdwn(f"Stopped by <@{user}>. {advice}"))])


def not_yours(asker: str) -> Message:
    text = f"Only <@{asker}> or an approver can decide this."
    return Message("Only the asker or an approver can decide this.", [section(mrkdwn(text))])


def waits_for(asker: str) -> Message:
    text = f"This thread is paused for <@{asker}> to decide. Your question waits for that."
    return Message("Your question waits for a decision.", [section(mrkdwn(text))])


def undeliverable(thread: Thread, code: str) -> Message:
    cause = CAUSES.get(code, f"Slack said {code}")
    text = f"I could not reply to you in <#{thread.channel}>: {cause}. Ask again here or elsewhere."
    return Message(f"I could not reply: {cause}.", [section(mrkdwn(text))])


def unformatted(message: Message) -> Message:
    """Return the same words and buttons with no markdown block, for when Slack refuses one."""
    blocks: list[Block] = []
    for block in message.blocks:
        blocks += paragraphs(block["text"]) if block["type"] == "markdown" else [block]
    return Message(message.text, blocks)


def question(turn: OpenThread, due_at: float | None = None) -> Message:
    """Return the post that opens a thread. `due_at` is when a watch runs next."""
    text = plain_text(turn.text)
    if turn.under:
        heading = f"<@{turn.user}> asked me to check a message's claims."
        return Message("Checking a message", [context(mrkdwn(heading))])
    if turn.schedule:
        when = watches.when(turn.schedule, due_at) if due_at else str(turn.schedule)
        heading = f"<@{turn.user}> is watching this {escape(when)}"
    else:
        heading = f"<@{turn.user}> asked for {turn.effort + ' ' if turn.effort else ''}research"
    return Message(text, [context(mrkdwn(heading)), *paragraphs(text)])


def cannot_post(turn: OpenThread, code: str) -> Message:
    """Return the private reply to a command whose thread could not be opened."""
    if code in ("not_in_channel", "channel_not_found", "method_not_supported_for_channel_type"):
        text = "I am not in this conversation. Invite me with /invite @Footnote, or use my DM."
    else:
        text = f"I cannot post here: {CAUSES.get(code, f'Slack said {code}')}. Try another channel."
    return Message(
        text, paragraphs(f"{text} Here is your question to send again:\n{plain_text(turn.text)}")
    )


def file_as_messages(file: Attachment, problem: str, answer: Answer) -> list[Message]:
    """Return why an upload failed, followed by the file's content if it is text or the report."""
    if answer.report and f"{SUMMARY_NOTE}{file.name}." in answer.notes:
        file = Attachment(name="report.md", content=answer.report.encode())
    if not file.name.endswith(TEXT_SUFFIXES):
        return [note(problem)]
    text = file.content.decode(errors="replace")
    if not file.name.endswith(".md"):
        text = "\n".join(f"    {line}" for line in text.splitlines())  # `inert` fences it
    parts = split_markdown(inert(text))
    which = "it is" if len(parts) <= MOST_PARTS else f"are {MOST_PARTS} of its {len(parts)} parts"
    return [
        note(f"{problem} Here {which}:"),
        *(Message(file.name, [markdown(part)]) for part in parts[:MOST_PARTS]),
    ]
