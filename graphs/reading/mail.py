"""An email, from a .eml file or Outlook's .msg. Its attachments are named, but not read."""

from collections.abc import Iterable, Mapping
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import parseaddr
from typing import Any

from graphs.reading import layout
from graphs.reading.details import iso_date
from graphs.reading.encoding import decode
from graphs.reading.html.reader import read_html
from graphs.reading.layout import Document, tidy
from graphs.reading.markup.markdown import read_plain


def read_eml(data: bytes) -> Document:
    return _message(message_from_bytes(data.removeprefix(b"\xef\xbb\xbf"), policy=policy.default))


def read_msg(data: bytes) -> Document:
    from oxmsg import Message

    message = Message.load(data)
    headers = {
        "Subject": message.subject,
        "From": message.sender or "",
        "To": ", ".join(each.name or each.email_address for each in message.recipients),
        "Date": iso_date(message.sent_date),
    }
    html = message.html_body
    body = read_html(tidy(html)) if html else read_plain(tidy(message.body or ""))
    return _document(headers, body.text, (each.file_name for each in message.attachments))


def _message(message: Any) -> Document:
    headers = {name: str(message[name] or "") for name in ("Subject", "From", "To", "Cc")}
    headers["Date"] = iso_date(getattr(message["Date"], "datetime", ""))
    part, names = message.get_body(("html", "plain")), []
    texts = [] if part is None else [_body(part)]
    for attached in message.iter_attachments():
        if attached.get_content_type() == "message/rfc822":
            texts.append(_message(attached.get_content()).text)
        else:
            names.append(attached.get_filename())
    return _document(headers, layout.join_blocks(texts), names)


def _body(part: EmailMessage) -> str:
    try:
        text = part.get_content(errors="strict")
    except (LookupError, UnicodeError):  # it names no encoding, or the wrong one
        payload: Any = part.get_payload(decode=True)
        text = decode(payload)
    return (read_html if part.get_content_subtype() == "html" else read_plain)(tidy(text)).text


def _document(headers: Mapping[str, str], body: str, attached: Iterable[str | None]) -> Document:
    lines = [f"{name}: {value}" for name, value in headers.items() if value and name != "Subject"]
    blocks = [layout.heading(1, headers["Subject"]), layout.paragraph("\n".join(lines)), body]
    if names := ", ".join(filter(None, attached)):
        blocks.append(f"(Attached to this email, and not read: {names})")
    name, address = parseaddr(headers["From"])
    author = name or (address if "@" in address else headers["From"])
    return Document(headers["Subject"], layout.join_blocks(blocks), author, headers["Date"])
