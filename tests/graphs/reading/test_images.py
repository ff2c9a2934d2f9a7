"""From an image's or a scan's bytes to what a model is sent, and from its reading to passages."""

import io
import random
import struct
import zlib

import pytest
from PIL import Image

from graphs.attachments import read_attachment
from graphs.errors import Failure
from graphs.reading import images
from graphs.reading.layout import Document
from graphs.reading.passages import passages_of
from graphs.reading.pdf import scans
from graphs.sources.seeing import with_readings
from tests.graphs.reading.files import drawn_pdf, text
from tests.graphs.reading.pictures import encoded, joined, picture, scan, screenshot, stamped


def read(data, name="shot.png"):
    return read_attachment("F1", name, "https://files.example/F1", data)


def parts_of(data):
    return [Image.open(io.BytesIO(part)) for part in read(data).images[0].parts]


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP", "AVIF", "BMP", "TIFF"])
def test_an_image_is_known_by_its_content_and_becomes_png_or_jpeg(kind):
    (part,) = read(encoded(picture(), kind), "no name").images[0].parts
    assert Image.open(io.BytesIO(part), formats=("PNG", "JPEG")).size == (320, 200)


def test_a_photo_is_turned_upright_and_scaled_and_loses_its_metadata():
    photo, exif = picture(size=(3000, 1500)), Image.Exif()
    photo.paste("red", (0, 0, 300, 300))
    exif[0x0112], exif[0x010F] = 6, "A camera"
    (sent,) = parts_of(encoded(photo, "JPEG", exif=exif, comment="At home"))
    assert sent.size == (1000, 2000)
    assert sent.getpixel((990, 10))[1] < 50  # the red corner is now on the right
    assert not sent.getexif()
    assert "comment" not in sent.info


def test_transparency_and_deep_greys_stay_legible():
    (clear,) = parts_of(screenshot("", colour=(0, 0, 0, 0), mode="RGBA"))
    (grey,) = parts_of(screenshot("", colour=2**15, mode="I;16"))
    assert (clear.getpixel((0, 0)), grey.getpixel((0, 0))) == ((255,) * 3, (128,) * 3)


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        ((300, 4500), [(300, 2000), (300, 2000), (300, 700)]),
        ((300, 2000), [(300, 2000)]),
        ((4000, 2), [(2000, 32)]),
        ((1, 1), [(32, 32)]),
    ],
)
def test_a_tall_image_is_cut_and_a_thin_one_padded(size, expected):
    assert [part.size for part in parts_of(screenshot("", size=size))] == expected


def test_noise_is_brought_within_the_limit_on_bytes():
    noise = Image.frombytes("RGB", (800, 800), random.Random(1).randbytes(800 * 800 * 3))
    (part,) = read(encoded(noise, "BMP")).images[0].parts
    assert len(part) <= images.MAX_PART_BYTES


def test_frames_are_pages_in_a_tiff_and_are_left_out_of_an_animation():
    frames = {"save_all": True, "append_images": [picture("two")]}
    assert [i.page for i in read(encoded(picture(), "TIFF", **frames)).images] == [1, 2]
    assert "only its first frame" in read(encoded(picture(), "GIF", **frames)).doubt


@pytest.mark.parametrize("side", [12_000, 60_000])
def test_a_huge_image_is_refused_from_its_header(side):
    small = screenshot()
    header = b"IHDR" + struct.pack(">II", side, side) + small[24:29]
    with pytest.raises(Failure, match="more than 120 megapixels"):
        read(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (screenshot()[:200], "is damaged"),
        (b"", "is damaged"),
        (b"<html>Not found</html>", "not the image that its name says"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "HEIC photo"),
        (drawn_pdf(""), "no text and no scanned page"),
    ],
    ids=["cut", "empty", "html", "heic", "blank"],
)
def test_what_cannot_be_decoded_is_refused_plainly(data, words):
    with pytest.raises(Failure, match=words):
        read(data)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP", "TIFF"])
def test_random_damage_gives_an_image_or_a_plain_refusal(kind):
    chance, whole = random.Random(kind), encoded(picture("a", (40, 40)), kind)
    for _ in range(15):
        data = bytearray(whole)
        data[chance.randrange(min(len(data), 150))] = chance.randrange(256)
        try:
            outcome = "read" if read(bytes(data)).images else "nothing"
        except Failure as failure:
            outcome = str(failure)
        assert outcome == "read" or outcome.startswith("shot.png ")


def test_only_the_scanned_pages_of_a_pdf_go_to_a_model():
    typed, stamp = (drawn_pdf(text(72, 72, words)) for words in ("Rent is due.", "Scanned"))
    file = read(joined(typed, scan("a"), drawn_pdf(""), stamped(scan("b"), stamp)), "lease.pdf")
    assert [image.page for image in file.images] == [2, 4]
    assert not read(typed, "typed.pdf").images

    whole = with_readings(file.text, {2: "Signed by both.", 4: "# Annex"})
    passages = passages_of(Document(file.name, whole), file.url, "file")
    assert [(p["place"], p["text"], p.get("from_image")) for p in passages] == [
        ("page 1", "Rent is due.", None),
        ("page 2", "Signed by both.", True),
        ("page 4", "Scanned", None),
        ("page 4", "Annex", True),
    ]


def test_a_long_scan_says_what_was_left_out(monkeypatch):
    for module in (images, scans):
        monkeypatch.setattr(module, "MAX_PAGES", 1)
    file = read(scan("a", "b"), "long.pdf")
    assert len(file.images) == 1
    assert "2 scanned pages, and I read the first 1" in file.doubt
