"""Turns Slack's messages into the graphs' `ChannelMessage`: plain text, an author and a link."""

from collections.abc import Mapping

from bot.domain.mrkdwn import mentions, plain_text
from bot.slack.api import Json
from bot.slack.identity import Identity
from bot.slack.message_text import is_spoken, wire_text
from bot.slack.people import People
from bot.slack.permalinks import Permalink
from graphs.context import ChannelMessage
from graphs.reading.secrets import mask_secrets


async def messages_from(
    me: Identity, people: People, channel: str, raw: list[Json], keep: str = ""
) -> list[ChannelMessage]:
    """Return the messages oldest first, each once.

    The bot's own, and those that mention it, lose their text, except for the one at `keep`.
    """
    by_ts = {message["ts"]: message for message in sorted(raw, key=lambda m: float(m["ts"]))}
    texts = {ts: _words(m) for ts, m in by_ts.items() if ts == keep or _is_evidence(me, m)}
    users = {by_ts[ts].get("user") for ts in texts} | set(mentions(" ".join(texts.values())))
    accounts = await people.accounts(set(filter(None, users)))
    names = {user: account.person.name for user, account in accounts.items()}
    messages = (_message(me, channel, m, texts.get(ts, ""), names) for ts, m in by_ts.items())
    return [message for message in messages if message.text or message.last_reply_at]


def _is_evidence(me: Identity, message: Json) -> bool:
    """Return True for what others said. The bot's answers may repeat a source, or a mistake."""
    is_question = me.user in mentions(message.get("text") or "")
    return is_spoken(message) and not me.wrote(message) and not is_question


def _words(message: Json) -> str:
    """Return a message's text without previews of linked messages, which are not its author's."""
    own = [each for each in message.get("attachments") or () if not _is_preview(each)]
    files = (file.get("name") or file.get("title") for file in message.get("files") or ())
    attached = ", ".join(filter(None, files))
    text = wire_text({**message, "attachments": own})
    return f"{text}\n(Attached: {attached})" if attached else text


def _is_preview(attachment: Json) -> bool:
    return bool(attachment.get("is_msg_unfurl") or attachment.get("is_share"))


def _message(
    me: Identity, channel: str, raw: Json, text: str, names: Mapping[str, str]
) -> ChannelMessage:
    ts, user = raw["ts"], raw.get("user", "")
    parent = raw["thread_ts"] if raw.get("thread_ts", ts) != ts else ""
    has_replies = raw.get("reply_count") and raw.get("reply_users") != [me.user]
    app = raw.get("username") or (raw.get("bot_profile") or {}).get("name")
    return ChannelMessage(
        id=ts,
        at=float(ts),
        author=user or raw.get("bot_id", ""),
        name=names.get(user) or app or user or "An app",
        text=mask_secrets(plain_text(text, names).strip()),
        url=Permalink(channel, ts, parent).at(me.url),
        parent=parent,
        last_reply_at=float(raw.get("latest_reply") or ts) if has_replies else 0,
        replies=raw["reply_count"] if has_replies else 0,
        edited_at=float((raw.get("edited") or {}).get("ts") or 0),
    )
