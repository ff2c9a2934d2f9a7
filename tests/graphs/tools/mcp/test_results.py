"""What is kept of a tool's result."""

import base64
import io
import json
import random

import pytest
from mcp.types import CallToolResult
from PIL import Image

from graphs.tools.mcp.results import FILE_BYTES, read_result


def read(*content, **more):
    return read_result("shot", CallToolResult.model_validate({"content": content, **more}))


def image(side):
    noise = random.Random(0).randbytes(side * side * 3)
    Image.frombytes("RGB", (side, side), noise).save(file := io.BytesIO(), "PNG", compress_level=0)
    return {"type": "image", "mimeType": "image/png", "data": base64.b64encode(file.getvalue())}


def blob(size, kind="application/zip"):
    file = {"uri": "file:///a/b.zip", "mimeType": kind, "blob": base64.b64encode(b"z" * size)}
    return {"type": "resource", "resource": file}


def test_links_outlast_a_cut():
    link = {"type": "resource_link", "name": "Ticket 7", "uri": "https://desk.example/7"}
    text = read({"type": "text", "text": "x\0" * 1_500_000}, link).text
    assert text.endswith("3,000,000 characters.)\nLink: Ticket 7: https://desk.example/7")
    assert "\0" not in text


def test_a_small_image_is_kept_as_it_is_and_a_large_one_is_shrunk():
    small, large = read(image(8), image(800)).files
    assert (small.name, small.content) == ("shot-1.png", base64.b64decode(image(8)["data"]))
    assert Image.open(io.BytesIO(large.content)).format == "JPEG"
    assert len(small.content + large.content) <= FILE_BYTES


def test_what_is_too_much_to_keep_is_named():
    result = read(blob(3_000_000), *[blob(10)] * 5)
    assert "b.zip (3,000,000 bytes) was too much to keep" in result.text
    assert (len(result.files), result.text.count("too much")) == (4, 2)


def test_text_is_read_wherever_it_is():
    assert read(blob(3, "text/plain")).text.endswith("zzz")
    assert read(structuredContent={"open": 3}).text == '{"open": 3}'
    assert "returned nothing" in read().text


@pytest.mark.parametrize(
    ("texts", "data", "is_added"),
    [
        (["Found 2 tickets."], {"tickets": [7, 9]}, True),
        (["3"], {"open": 3}, True),
        (['{\n  "open": 3\n}'], {"open": 3}, False),
        (["Closed."], {"result": "Closed."}, False),
        (["7", "9"], {"result": [7, 9]}, False),
    ],
)
def test_structured_content_is_passed_on_unless_the_text_repeats_it(texts, data, is_added):
    result = read(*({"type": "text", "text": text} for text in texts), structuredContent=data)
    assert result.text == "\n".join([*texts, json.dumps(data)] if is_added else texts)
