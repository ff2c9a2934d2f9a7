"""Decodes a screenshot or a photo, and scales it to what models take. Call it in a worker."""

import io
import math
import re
import warnings
from itertools import islice
from typing import NamedTuple

from PIL import ExifTags, Image, ImageOps, ImageSequence

from graphs.errors import Failure
from graphs.reading.layout import PageImage

MAX_PIXELS = 120_000_000
MAX_PAGES = 30  # of one file; each costs a model call
# Every part is within the limits of OpenAI, Gemini and Anthropic, and so is a page's request.
MAX_SIDE = 2000
MAX_PART_BYTES = 1_500_000
MAX_PARTS = 8
_MIN_SIDE = 32  # some servers refuse less than one patch
_TALL = 2.5  # times its width; scaled whole, such an image would be too small to read
_TALL_WIDTH = 1400
_OVERLAP = 100  # so that a line of text is whole in one part

_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "AVIF", "BMP", "TIFF")
_PHOTO_FORMATS = ("JPEG", "MPO", "AVIF")


class ImagePages(NamedTuple):
    """What a file holds that only a model can read."""

    pages: tuple[PageImage, ...]
    remark: str  # on what was left out


def read_image(name: str, data: bytes) -> ImagePages:
    """Return the image upright and without its metadata, which may say where it was taken."""
    if re.match(rb"(?s)....ftyp(?:he[iv][cxms]|m[is]f1)", data) and b"avif" not in data[:64]:
        raise Failure(f"{name} is a HEIC photo, which I cannot open. Send it as JPEG or PNG.")
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # of sizes that are checked here
            Image.open(io.BytesIO(data), formats=_FORMATS) as opened,
        ):
            return _frames(name, opened)
    except Image.DecompressionBombError:
        raise _too_large(name) from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, RuntimeError) as error:
        raise Failure(
            f"{name} is damaged, or is not the image that its name says. "
            "Save it as PNG or JPEG, and send it again."
        ) from error


def fitted(image: Image.Image, page: int, *, is_photo: bool) -> PageImage:
    """Scale an image down, and cut it into overlapping parts if it is very tall."""
    step = MAX_SIDE - _OVERLAP
    is_tall = image.height > _TALL * image.width
    width, height = (_TALL_WIDTH, MAX_PARTS * step + _OVERLAP) if is_tall else (MAX_SIDE, MAX_SIDE)
    scale = min(1, width / image.width, height / image.height)
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    image = _on_white(image).resize(size, Image.Resampling.LANCZOS, reducing_gap=2)
    if min(image.size) < _MIN_SIDE:
        size = max(image.width, _MIN_SIDE), max(image.height, _MIN_SIDE)
        padded = Image.new("RGB", size, "white")
        padded.paste(image)
        image = padded
    count = max(1, math.ceil((image.height - _OVERLAP) / step))
    boxes = [
        (0, n * step, image.width, min(n * step + MAX_SIDE, image.height)) for n in range(count)
    ]
    return PageImage(page, tuple(_encoded(image.crop(box), is_photo) for box in boxes))


def only_first_pages(name: str, pages: int) -> str:
    """Return a remark for the sender if a file has more scanned pages than are read."""
    if pages <= MAX_PAGES:
        return ""
    return (
        f"{name} has {pages:,} scanned pages, and I read the first {MAX_PAGES}. "
        "Send the rest as another file."
    )


def _frames(name: str, opened: Image.Image) -> ImagePages:
    count = getattr(opened, "n_frames", 1)
    if opened.format == "TIFF" and count > 1:  # as a scanner or a fax writes
        frames = enumerate(islice(ImageSequence.Iterator(opened), MAX_PAGES), 1)
        pages = tuple(_upright(name, frame, number) for number, frame in frames)
        return ImagePages(pages, only_first_pages(name, count))
    is_animated = count > 1 and opened.format != "MPO"
    remark = f"{name} is animated, and I saw only its first frame." if is_animated else ""
    return ImagePages((_upright(name, opened, 0),), remark)


def _upright(name: str, frame: Image.Image, page: int) -> PageImage:
    if frame.width * frame.height > MAX_PIXELS:
        raise _too_large(name)
    frame.draft("RGB", (_TALL_WIDTH, _TALL_WIDTH + 100))  # a large JPEG decodes at a smaller scale
    is_photo = frame.format in _PHOTO_FORMATS
    is_turned = frame.getexif().get(ExifTags.Base.Orientation, 1) != 1
    return fitted(ImageOps.exif_transpose(frame) if is_turned else frame, page, is_photo=is_photo)


def _on_white(image: Image.Image) -> Image.Image:
    """Return the image in RGB on white. Dropping transparency would leave black on black."""
    if image.mode.startswith("I;16"):  # converting it would clip all but the darkest greys
        image = image.convert("I").point(lambda value: value / 256).convert("L")
    if not image.has_transparency_data:
        return image if image.mode == "RGB" else image.convert("RGB")
    layer = image if image.mode == "RGBA" else image.convert("RGBA")
    sheet = Image.new("RGB", image.size, "white")
    sheet.paste(layer, mask=layer)
    return sheet


def _encoded(image: Image.Image, is_photo: bool) -> bytes:
    """Encode within `MAX_PART_BYTES`. A screenshot tries PNG first, to keep small text sharp."""
    image.info = {}
    lossy = [("JPEG", {"quality": quality}) for quality in (85, 60, 30, 10)]
    for kind, options in lossy if is_photo else [("PNG", {"compress_level": 3}), *lossy]:
        image.save(saved := io.BytesIO(), kind, **options)
        if saved.tell() <= MAX_PART_BYTES:
            break
    return saved.getvalue()


def _too_large(name: str) -> Failure:
    return Failure(
        f"{name} has more than {MAX_PIXELS // 10**6} megapixels. Crop it or scale it down."
    )
