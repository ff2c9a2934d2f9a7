"""Drafts a team answer from what people said, and finds the pages on the same question."""

import asyncio
from collections.abc import Sequence
from hashlib import blake2s

from graphs.context import Context
from graphs.evidence import MEMBERS, Passage
from graphs.helpdesk import prompts
from graphs.helpdesk.prompts import AnswerDraft, PageComparison
from graphs.models import ModelError
from graphs.models.request import UNREADABLE, tagged_prompt
from graphs.settings.search import MANUAL
from graphs.sources.citations import numbered
from graphs.sources.passages import distinct, interleave
from graphs.sources.team_answers import RelatedPage, TeamAnswer

MOST_COMPARED = 20


async def draft(lines: Sequence[str], marked: int, context: Context) -> AnswerDraft | None:
    """Draft from `lines[marked]` amid its thread. Returns None if no capable model does it."""
    if not context.profile.is_capable:
        return None
    thread = "\n\n".join(f"Message {number}, {line}" for number, line in enumerate(lines, 1))
    asked = tagged_prompt(
        prompts.DRAFT.format(today=context.today.isoformat()),
        f"The marked message is number {marked + 1}.",
        thread=thread,
    )
    try:
        return await context.models.structured(AnswerDraft, asked)
    except ModelError:
        return None


async def pages_behind(
    answer: TeamAnswer, cited: Sequence[Passage], context: Context
) -> list[RelatedPage]:
    """Return the places that agree or disagree with an answer. Raises `ModelError`.

    `cited` is what Footnote had answered from. With no capable model, they are all taken.
    """
    library, reach = context.library, {MEMBERS, *answer.audience.split("+")}
    audiences = {each for each in library.audiences if reach.issuperset(each.split("+"))}
    audiences |= await context.source_audiences()  # those that are open to all
    known = [passage for passage in cited if _is_page(passage, answer)]
    if not context.profile.is_capable:
        pages = [await _page(passage, context) for passage in known]
        return pages or await renewed(answer.pages, context)

    queries = (answer.question, answer.answer)
    found = await asyncio.gather(
        *(library.search(query, audiences=audiences, scope="documents") for query in queries)
    )
    ranked = [p for p in interleave([each.passages for each in found]) if _is_page(p, answer)]
    if not (passages := distinct([*ranked[:MOST_COMPARED], *known])):
        return []
    asked = tagged_prompt(
        prompts.COMPARE,
        passages=numbered(passages),
        question=answer.question,
        answer=answer.answer,
    )
    if (verdict := await context.models.structured(PageComparison, asked)) is None:
        raise ModelError(UNREADABLE)
    return [
        await _page(passage, context, disagrees=number in verdict.disagree)
        for number, passage in enumerate(passages, 1)
        # A conversation that agrees changes with every reply, so it is not worth watching.
        if number in verdict.disagree
        or (number in verdict.agree and "/archives/" not in passage["url"])
    ]


async def renewed(pages: Sequence[RelatedPage], context: Context) -> list[RelatedPage]:
    """Return the same pages, with the digests that they have now."""
    return [
        page.model_copy(update={"digest": await digest_of(page.url, context)}) for page in pages
    ]


async def digest_of(url: str, context: Context) -> str:
    """Return a fingerprint of an indexed document's words as they are now."""
    words = " ".join(passage["text"] for passage in await context.library.document(url)).split()
    return blake2s(" ".join(words).encode(errors="replace"), digest_size=8).hexdigest()


def _is_page(passage: Passage, answer: TeamAnswer) -> bool:
    return passage.get("source", MANUAL) != MANUAL and passage["url"] != answer.url


async def _page(passage: Passage, context: Context, *, disagrees: bool = False) -> RelatedPage:
    return RelatedPage(
        url=passage["url"],
        title=passage["title"],
        source=passage["source"],
        audience=passage.get("audience", MEMBERS),
        section=passage.get("section", ""),
        place=passage.get("place", ""),
        disagrees=disagrees,
        digest=await digest_of(passage["url"], context),
    )
