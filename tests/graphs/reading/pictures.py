"""Builds the images and scans that tests read."""

import io

from PIL import Image, ImageDraw
from pypdf import PdfReader, PdfWriter


def picture(words="", size=(320, 200), colour="white", mode="RGB"):
    image = Image.new(mode, size, colour)
    if words:
        ImageDraw.Draw(image).text((10, 10), words, fill="black")
    return image


def encoded(image, kind="PNG", **options):
    image.save(saved := io.BytesIO(), kind, **options)
    return saved.getvalue()


def screenshot(words="Error 502", **details):
    return encoded(picture(words, **details))


def scan(*pages):
    first, *rest = [picture(words, (612, 792)) for words in pages]
    return encoded(first, "PDF", save_all=True, append_images=rest)


def joined(*pdfs):
    writer = PdfWriter()
    for pdf in pdfs:
        writer.append(io.BytesIO(pdf))
    writer.write(saved := io.BytesIO())
    return saved.getvalue()


def stamped(pdf, stamp):
    writer = PdfWriter(clone_from=io.BytesIO(pdf))
    writer.pages[0].merge_page(PdfReader(io.BytesIO(stamp)).pages[0])
    writer.write(saved := io.BytesIO())
    return saved.getvalue()
