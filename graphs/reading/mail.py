"""Reads an email, from a .eml file or Outlook's .msg. Its attachments are named, but not read."""

from collections.abc import Iterable, Iterator, Mapping
from email import message_from_bytes, policy
from email.utils import parseaddr
from typing import Any

from graphs.reading import layout
from graphs.reading.details import iso_date
from graphs.reading.encoding import decode
from graphs.reading.html.reader import read_html
from graphs.reading.layout import Document, tidy
from graphs.reading.markup.plain import read_plain

Part = Any  # an `EmailMessage`, whose stubs type its children and its payload too loosely


def read_eml(data: bytes) -> Document:
    return _read_mime(message_from_bytes(data.removeprefix(b"\xef\xbb\xbf"), policy=policy.default))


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


def _read_mime(message: Part) -> Document:
    headers = {name: _header(message, name) for name in ("Subject", "From", "To", "Cc")}
    headers["Date"] = iso_date(getattr(message["Date"], "datetime", ""))
    texts: list[str] = []
    names = []
    for part in _leaves(message):
        kind, name = part.get_content_type(), part.get_filename()
        # A multipart is a leaf only if its boundary is lost.
        is_text = kind.startswith(("text/plain", "text/html", "multipart/"))
        if kind == "message/rfc822":
            texts.append(_read_mime(part.get_content()).text)
        elif is_text and not part.is_attachment() and not (name and texts):
            texts.append(_text(part))
        else:
            names.append(name)
    return _document(headers, layout.join_blocks(texts), names)


def _header(message: Part, name: str) -> str:
    try:
        return str(message[name] or "")
    except Exception:  # a malformed address makes the parser raise almost anything
        return str(next(raw for key, raw in message.raw_items() if key.lower() == name.lower()))


def _leaves(part: Part) -> Iterator[Part]:
    """Yield the parts that hold content. Of several versions of the body, HTML is taken."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    children = list(part.iter_parts())
    if part.get_content_subtype() == "alternative":
        body = part.get_body(("html", "plain"))
        children = [child for child in children if body in child.walk()]
    for child in children:
        yield from _leaves(child)


def _text(part: Part) -> str:
    try:
        text = part.get_content(errors="strict")
    except (LookupError, UnicodeError):  # it names no encoding, or the wrong one
        text = decode(part.get_payload(decode=True))
    read = read_html if part.get_content_subtype() == "html" else read_plain
    return read(tidy(text)).text


def _document(headers: Mapping[str, str], body: str, attached: Iterable[str | None]) -> Document:
    lines = [f"{name}: {value}" for name, value in headers.items() if value and name != "Subject"]
    blocks = [layout.heading(1, headers["Subject"]), layout.paragraph("\n".join(lines)), body]
    if names := ", ".join(filter(None, attached)):
        blocks.append(f"(Attached to this email, and not read: {names})")
    name, address = parseaddr(headers["From"])
    author = name or (address if "@" in address else headers["From"])
    return Document(headers["Subject"], layout.join_blocks(blocks), author, headers["Date"])
