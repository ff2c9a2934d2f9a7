"""Edits and deletions. New words correct a question, and lost ones are withdrawn everywhere."""

from bot.domain.kinds import Ask
from bot.listeners.admission import too_long
from bot.listeners.interaction import Json
from bot.listeners.messages.help_channels import overhear_edit
from bot.listeners.messages.incoming import IncomingMessage, command_in
from bot.slack.message_text import wire_text
from bot.turns.corrections import turn_for_edit
from bot.turns.intake import submit
from bot.turns.message_changes import loses_words, withdraw_deleted, withdraw_file, withdraw_message


async def hear_edit(before: IncomingMessage | None, after: IncomingMessage) -> None:
    """Act on a changed message. Slack also reports a link's preview or a new reply as a change."""
    bot, edit = after.bot, None
    if "edited" in after.event:
        await bot.inbox.edit(after.thread, after.ts, after.event.get("text") or "")
        edit = await _edited_question(before, after)
    if before:  # first, so that the edited question does not meet the old one
        await _withdraw_removed(before, after)
        if before.event.get("text") != after.event.get("text"):
            await overhear_edit(after)
    if edit:
        await submit(bot, edit)


async def hear_deletion(message: IncomingMessage) -> None:
    """Stop what a deleted message asked for, and withdraw it with its files."""
    bot = message.bot
    if message.is_reply and bot.me.wrote(message.event):
        return  # as most turns end, their progress message is deleted
    await withdraw_deleted(bot, message.thread, message.ts, [file["id"] for file in message.files])


async def _edited_question(before: IncomingMessage | None, after: IncomingMessage) -> Ask | None:
    """Return the turn that an edit makes, if its message was a question and has new words."""
    bot = after.bot
    asked = await bot.ledger.get(after.id)
    if not (asked and isinstance(asked.turn, Ask) and asked.turn.user == after.user):
        return None
    text, tables, at = after.question, _pasted_tables(after), after.event["edited"]["ts"]
    if asked.turn.is_overheard and after.mentions_bot and not (before and before.mentions_bot):
        # The added mention's own event is taken for a copy of the message, so it is asked here.
        return asked.turn.model_copy(update={"text": text, "at": at, "is_overheard": False})
    has_new_words = text.split() != (before.question if before else asked.turn.text).split()
    has_new_table = before and tables and tables != _pasted_tables(before)
    if not text or not (has_new_words or has_new_table) or command_in(text):
        return None
    if reason := too_long(bot, text):
        after.whisper(reason)
    elif bot.settings.admits(after.user, after.thread.channel):
        return await turn_for_edit(bot, asked, text, at, tables)
    return None


def _pasted_tables(message: IncomingMessage) -> list[Json]:
    return [file for file in message.files if "content" in file]


async def _withdraw_removed(before: IncomingMessage, after: IncomingMessage) -> None:
    """Withdraw the words and files that a change took out of a message."""
    # A pasted table is a file with `content`, and counts as gone if that has changed.
    standing = {f["id"]: f.get("content") for f in after.files if f.get("mode") != "tombstone"}
    gone = [f["id"] for f in before.files if standing.get(f["id"], "") != f.get("content")]
    if "edited" in after.event and loses_words(wire_text(before.event), wire_text(after.event)):
        at = after.event["edited"]["ts"]
        await withdraw_message(
            after.bot, after.thread, after.ts, gone, kept=after.question, edited_at=at
        )
    else:
        for file in set(gone).difference(standing):
            await withdraw_file(after.bot, file)
