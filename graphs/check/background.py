"""Adds what a writer knows beside its passages: remembered facts, and images themselves."""

import re
from dataclasses import replace

from graphs.check.inputs import CheckInput
from graphs.context import Context
from graphs.reading.layout import PageImage
from graphs.sources.files import attached, load_image, stored_pages
from graphs.sources.memory import Fact, as_passages, in_digest

MOST_IMAGES = 6
MOST_UNCITED_IMAGES = 2


def with_memories(given: CheckInput, facts: list[Fact]) -> CheckInput:
    """Add the facts that the writer was shown or recalled, as sources for the judge to cite."""
    shown = in_digest(facts, given.question)
    known = [one for one in facts if one in shown or any(one.text in text for text in given.given)]
    return replace(given, passages=[*given.passages, *as_passages(known)]) if known else given


async def with_images(given: CheckInput, context: Context) -> CheckInput:
    """Add the images behind the cited passages, and behind a few more if something is uncited."""
    read = [n for n, passage in enumerate(given.passages, 1) if passage.get("from_image")]
    if not read or not context.thread or context.models.why_blind:
        return given
    statements = given.statements.values()
    cited = {number for one in statements for number in (*one.cited, *one.row)}
    pages = {number: _page_of(given, number) for number in read}
    wanted = list(dict.fromkeys(pages[number] for number in read if number in cited))
    if not all(one.cited or one.row for one in statements):
        others = [page for page in dict.fromkeys(pages.values()) if page not in wanted]
        wanted += others[:MOST_UNCITED_IMAGES]

    files = {file.url: file.id for file in await attached(context.database, context.thread)}
    images: dict[int, PageImage] = {}
    for url, page in wanted[:MOST_IMAGES]:
        file = files.get(url, "")
        if page in await stored_pages(context.database, context.thread, file):
            image = await load_image(context.database, context.thread, file, page)
            images |= {number: image for number in read if pages[number] == (url, page)}
    return replace(given, images=images)


def _page_of(given: CheckInput, number: int) -> tuple[str, int]:
    passage = given.passages[number - 1]
    page = re.search(r"\d+", passage.get("place", ""))
    return passage["url"], int(page[0]) if page else 0
