from email.message import EmailMessage

import pytest

from graphs.reading.documents import read_document
from tests.graphs.reading.files import (
    outlook_message,
    shown,
)


@pytest.mark.parametrize("transfer", ["base64", "quoted-printable"])
def test_an_email_is_read_and_its_attachments_are_named(transfer):
    mail = EmailMessage()
    mail["Subject"], mail["From"] = "Chaudière", "Zoë <zoe@example.com>"
    mail["Date"] = "Wed, 4 Mar 2026 10:00:00 +0000"
    mail.set_content("It is €4,850.", cte=transfer)
    mail.add_attachment(b"%PDF", maintype="application", subtype="pdf", filename="quote.pdf")
    document = read_document("a.eml", mail.as_bytes())
    assert (document.title, document.author, document.modified) == (
        "Chaudière",
        "Zoë",
        "2026-03-04",
    )
    assert document.text.endswith("€4,850.\n\n(Attached to this email, and not read: quote.pdf)")


def test_an_outlook_message_is_read():
    data = outlook_message({0x37: "Boiler", 0x1000: "It is €4,850.", 0x42: "Ida"})
    assert shown("a.msg", data) == "# Boiler\n\nFrom: Ida\n\nIt is €4,850."


def test_text_after_a_picture_in_the_body_is_read():
    body = EmailMessage()
    body.set_content("<p>Before.", "html")
    body.add_attachment(b"x", "image", "png", filename="plan.png", disposition="inline")
    body.add_attachment("<p>After.", "html", disposition="inline")
    mail = EmailMessage()
    mail.set_content("The same in plain text.")
    mail.make_alternative()
    mail.attach(body)
    assert shown("a.eml", mail.as_bytes()) == (
        "Before.\n\nAfter.\n\n(Attached to this email, and not read: plan.png)"
    )


def test_a_forwarded_email_is_read_and_an_attached_text_is_not():
    inner, mail = EmailMessage(), EmailMessage()
    inner.set_content("Inner.")
    mail.set_content("Outer.")
    mail.add_attachment(inner)
    mail.add_attachment("A log.", filename="log.txt")
    assert shown("a.eml", mail.as_bytes()) == (
        "Outer.\n\nInner.\n\n(Attached to this email, and not read: log.txt)"
    )


@pytest.mark.parametrize(
    "header", ["From: <", "To: a@", 'Cc: "', "Content-Type: multipart/mixed; boundary=lost"]
)
def test_a_malformed_header_loses_no_text(header):
    assert shown("a.eml", f"{header}\n\nThe boiler is mended.").endswith("The boiler is mended.")
