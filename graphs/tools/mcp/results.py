"""Turns an MCP result into text for the model and files for the reader, within fixed sizes."""

import base64
import io
import json
import mimetypes
import re
from dataclasses import dataclass, field
from typing import Any

from mcp import types
from PIL import Image

from graphs.events import Attachment
from graphs.text.unicode import storable

# All of it is stored with the thread.
TEXT_CHARS = 19_000
FILE_BYTES = 250_000
MOST_FILES = 4
_LINK_CHARS = 4000
_IMAGE_SIDES = (1600, 1024, 640)


@dataclass
class McpResult:
    tool: str
    texts: list[str] = field(default_factory=list)
    # A line for each link and file. They follow the text, so that a cut does not lose them.
    mentions: list[str] = field(default_factory=list)
    files: list[Attachment] = field(default_factory=list)

    @property
    def text(self) -> str:
        mentions = _within("\n".join(self.mentions), _LINK_CHARS)
        body = _within("\n".join(self.texts), TEXT_CHARS - len(mentions))
        return storable(f"{body}\n{mentions}").strip() or "(The tool returned nothing.)"

    def add(self, block: types.ContentBlock) -> None:
        match block:
            case types.TextContent():
                self.texts.append(block.text)
            case types.ResourceLink():
                about = f" ({block.description})" if block.description else ""
                self.mentions.append(f"Link: {block.title or block.name}{about}: {block.uri}")
            case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
                self.texts.append(f"From {resource.uri}:\n{resource.text}")
            case types.EmbeddedResource(resource=types.BlobResourceContents() as resource):
                path = resource.uri.partition("?")[0]
                self._add_file(resource.blob, resource.mime_type or "", path)
            case types.ImageContent() | types.AudioContent():
                self._add_file(block.data, block.mime_type, "")

    def _add_file(self, encoded: str, kind: str, path: str) -> None:
        name = re.sub(r"[^\w.-]", "_", path.rpartition("/")[2])[-80:]
        if "." not in name:
            extension = mimetypes.guess_extension(kind) or ".bin"
            name = f"{self.tool}-{len(self.mentions) + 1}{extension}"
        try:
            content = base64.b64decode(encoded)
        except ValueError:
            self.mentions.append(f"File: {name} arrived damaged.")
            return
        if kind.startswith("text/"):
            self.texts.append(f"From {name}:\n{content.decode(errors='replace')}")
            return
        used = sum(len(file.content) for file in self.files)
        room = FILE_BYTES - used if len(self.files) < MOST_FILES else 0
        if 0 < room < len(content) and (smaller := _shrunk(content, room)):
            name, content = f"{name.rpartition('.')[0]}.jpg", smaller
        if len(content) > room:
            self.mentions.append(f"File: {name} ({len(content):,} bytes) was too much to keep.")
        else:
            self.files.append(Attachment(name=name, content=content))
            self.mentions.append(f"File: {name} will be attached to your answer.")


def read_result(tool: str, returned: types.CallToolResult) -> McpResult:
    result = McpResult(tool)
    for block in returned.content:
        result.add(block)
    data = returned.structured_content
    if data is not None and not _is_repeated(data, result.texts):
        result.texts.append(json.dumps(data, ensure_ascii=False))
    return result


def _is_repeated(data: Any, texts: list[str]) -> bool:
    """Return True if the texts are the structured content again, as many servers send both."""
    values = [*map(_parsed, texts)]
    forms = [*texts, *values, texts, values]
    # An SDK wraps a result that is not an object in one field.
    is_wrapped = isinstance(data, dict) and data.keys() in ({"result"}, {"content"})
    return bool(texts) and (data in forms or (is_wrapped and next(iter(data.values())) in forms))


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _within(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    return f"{text[:most]}\n(Cut here: the result has {len(text):,} characters.)"


def _shrunk(content: bytes, room: int) -> bytes | None:
    """Return an image as a JPEG of at most `room` bytes, or None if that cannot be done."""
    try:
        with Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "GIF", "WEBP")) as opened:
            opened.thumbnail((_IMAGE_SIDES[0],) * 2)
            layer = opened.convert("RGBA")
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
    image = Image.alpha_composite(Image.new("RGBA", layer.size, "white"), layer).convert("RGB")
    for side in _IMAGE_SIDES:
        image.thumbnail((side, side))
        image.save(saved := io.BytesIO(), "JPEG", quality=80)
        if saved.tell() <= room:
            return saved.getvalue()
    return None
