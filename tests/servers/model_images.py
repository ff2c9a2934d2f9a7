"""How `ModelServer` reads and checks the images in a request, in each wire format."""

import base64
import io
from dataclasses import dataclass

from PIL import Image


@dataclass
class SentImage:
    mime_type: str
    content: bytes

    def opened(self):
        return Image.open(io.BytesIO(self.content))

    def is_one_of(self, formats):
        """Whether it decodes, as the type that it claims to be."""
        try:
            image = self.opened()
            image.load()
        except OSError:
            return False
        return image.format in formats and Image.MIME[image.format] == self.mime_type


def images_in(body):
    found = []
    for turn in body.get("messages") or body.get("input") or body.get("contents") or ():
        parts = turn.get("parts") or turn.get("content")
        for part in parts if isinstance(parts, list) else ():
            if inline := part.get("inlineData"):
                kind = inline.get("mimeType") or inline["mime_type"]
                found.append(SentImage(kind, base64.urlsafe_b64decode(inline["data"])))
            elif source := part.get("source"):
                found.append(SentImage(source["media_type"], base64.b64decode(source["data"])))
            elif address := part.get("image_url"):
                url = address if isinstance(address, str) else address["url"]
                kind, _, data = url.removeprefix("data:").partition(";base64,")
                found.append(SentImage(kind, base64.b64decode(data)))
    return found
