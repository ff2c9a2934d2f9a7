"""Judges an old answer's statements again, after the pages that they quoted have changed.

`doubts_about` compares words and needs no model. `recheck` asks the judge about what that finds.
"""

import asyncio
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from hashlib import blake2s
from typing import Literal

from graphs.check.answer import claim_of
from graphs.check.inputs import CheckInput
from graphs.check.judge import UNREADABLE, rule_on
from graphs.check.markup import struck_spans
from graphs.check.quotes import find_words
from graphs.check.review import review_of
from graphs.check.statements import Statement
from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Answer, Claim, Value
from graphs.evidence import Passage
from graphs.settings.search import MANUAL
from graphs.sources.channels.discussions import channel_of
from graphs.sources.citations import without_citations
from graphs.sources.index.scope import Within
from graphs.sources.library import Audiences, Library
from graphs.sources.passages import distinct
from graphs.sources.ranking import select
from graphs.text.sentences import sentence_spans, split_sentences
from graphs.text.terms import terms

MOST_PASSAGES, MOST_CHARS = 5, 8000  # for one statement


class Lapse(Value):
    """A statement that no longer holds, or whose quoted words changed where nothing can judge."""

    claim: int  # its index among the answer's claims
    kind: Literal["differs", "gone", "changed", "overridden"]  # the last two are unjudged
    title: str  # of the source that says otherwise, or else of the one that was quoted
    link: str = ""
    words: str = ""  # what that says now


@dataclass(frozen=True)
class DoubtedClaim:
    """A statement whose evidence has changed, with the passages that now stand in its place."""

    index: int
    claim: Claim
    quoted: Passage  # the old passage whose words changed
    evidence: list[Passage]
    is_overridden: bool = False  # by the team answer that comes first in `evidence`

    @property
    def digest(self) -> str:
        """Return a fingerprint that stays the same while the judge would be asked the same."""
        texts = "\n".join([self.claim.sentence, *(each["text"] for each in self.evidence)])
        return blake2s(texts.encode(errors="replace"), digest_size=8).hexdigest()


@dataclass
class Rechecked:
    lapses: list[Lapse] = field(default_factory=list)
    upheld: list[str] = field(default_factory=list)  # digests of doubts that came to nothing
    urls: set[str] = field(default_factory=set)  # other pages on which statements now rest


def _is_indexed(passage: Passage) -> bool:
    """Return True for a passage of a page or team answer whose changes the index reports."""
    is_ours = passage["origin"] == "document" and passage.get("source", MANUAL) != MANUAL
    return is_ours and "edited_by" not in passage


def followed_urls(answer: Answer) -> set[str]:
    """Return the addresses of the indexed pages that an answer rests on."""
    return {one["url"] for claim in answer.claims for one in claim.passages if _is_indexed(one)}


async def doubts_about(
    answer: Answer, urls: Collection[str], library: Library, audiences: Audiences
) -> list[DoubtedClaim]:
    """Return the statements whose quoted sentences changed, or that a team answer overrides.

    `urls` adds the places to which its pages have moved. A page that is hidden from `audiences`,
    or cannot be read just now, raises no doubt. Raises `Failure` if the index cannot be read.
    """
    await library.answers.refresh()
    cited = followed_urls(answer)
    pages = {url: await library.document(url, audiences) for url in sorted({*cited, *urls})}
    moved = [passage for url in pages if url not in cited for passage in pages[url]]
    doubts = []
    for index, claim in enumerate(answer.claims):
        own = list(filter(_is_indexed, claim.passages))
        if claim.problem or claim.verdict not in ("supported", None) or not own:
            continue
        missing = {one["url"]: one["source"] for one in own if not pages[one["url"]]}
        if not all([await _is_removed(*each, library, audiences) for each in missing.items()]):
            continue
        now = distinct([*(new for old in own for new in pages[old["url"]]), *moved])
        quoted = list(_quoted_sentences(claim))
        changed = [
            old for old, said in quoted if not _stands(old, said, [*pages[old["url"]], *moved])
        ]
        led = library.answers.leading(own, audiences)
        overriding = [one for one in led if one.get("overrides") and one["url"] not in cited]
        if changed or overriding:
            queries = [claim.sentence, *(said for _, said in quoted)]
            best = await asyncio.to_thread(
                select, now, queries, budget_chars=MOST_CHARS, limit=MOST_PASSAGES
            )
            evidence = [*overriding, *best, *(one for one in claim.passages if one not in own)]
            doubts.append(
                DoubtedClaim(index, claim, [*changed, *own][0], evidence, bool(overriding))
            )
    return doubts


async def recheck(answer: Answer, doubts: Sequence[DoubtedClaim], context: Context) -> Rechecked:
    """Decide each doubt. Raises `Failure` if the judge or the search does not give an answer."""
    found = Rechecked()
    # A statement's own pages go first, or an old copy elsewhere could outweigh their change.
    judged = await _judged(answer, doubts, context) if context.profile.has_judge else {}
    unplaced = [
        d for d in doubts if d.index not in judged or judged[d.index].verdict == "not_found"
    ]
    wider = [replace(d, evidence=await _searched(d, context)) for d in unplaced]
    if context.profile.has_judge:
        judged |= await _judged(answer, wider, context)
    elsewhere = {doubt.index: doubt.evidence for doubt in wider}
    for doubt in doubts:
        if claim := judged.get(doubt.index):
            lapse, homes = _lapse_by_verdict(doubt, claim), claim.passages
        else:
            homes = _new_homes(doubt, elsewhere[doubt.index])
            lapse = None if homes else _unjudged_lapse(doubt)
        if lapse:
            found.lapses.append(lapse)
        elif doubt.index in elsewhere:
            found.urls.update(one["url"] for one in homes if _is_indexed(one))
        else:
            found.upheld.append(doubt.digest)
    return found


async def _is_removed(url: str, source: str, library: Library, audiences: Audiences) -> bool:
    """Return True if a page that does not open has left its source, and no sync has failed."""
    if source not in library.team_sources(audiences):
        return False
    is_sound = any(not status.failure for status in await library.documents.current([source]))
    listed = await library.documents.documents([source], Within(url))
    return is_sound and not any(each.url == url and each.problem for each in listed)


def _quoted_sentences(claim: Claim) -> Iterator[tuple[Passage, str]]:
    """Yield whole sentences, since "40 euros" is also in "no longer 40 euros"."""
    for number, passage in enumerate(claim.passages):
        if _is_indexed(passage):
            said = _around_quotes(claim, number) if claim.quotes else _echoed(claim, passage)
            yield from ((passage, _spaced(sentence)) for sentence in said)


def _around_quotes(claim: Claim, number: int) -> list[str]:
    """Return the whole sentences that the judge quoted from one of a claim's passages."""
    text = claim.passages[number]["text"]
    quotes = [quote for quote in claim.quotes if quote.passage == number]
    return [
        text[start:end]
        for start, end in sentence_spans(text)
        if any(quote.start < end and start < quote.end for quote in quotes)
    ]


def _echoed(claim: Claim, passage: Passage) -> list[str]:
    """Return the sentences that an unjudged statement repeats, or else the closest one."""
    sentences, words = split_sentences(passage["text"]), set(terms(claim.sentence))
    closest = sorted(sentences, key=lambda each: -len(words.intersection(terms(each))))
    return [each for each in sentences if find_words(each, claim.sentence)] or closest[:1]


def _stands(old: Passage, sentence: str, now: Sequence[Passage]) -> bool:
    """Return True if the sentence is still there, and not struck out.

    Only its own section counts, if that still exists, since another may use the same words.
    """
    section = [each for each in now if each.get("section") == old.get("section")]
    for passage in section or now:
        text = _spaced(passage["text"])
        if any(sentence in text[start + 2 : end - 2] for start, end in struck_spans(text)):
            continue
        for each in map(_spaced, split_sentences(passage["text"])):
            # The old passage may have been cut short.
            if each == sentence or (sentence.endswith("…") and each.startswith(sentence[:-1])):
                return True
    return False


def _spaced(text: str) -> str:
    return " ".join(text.split())


async def _searched(doubt: DoubtedClaim, context: Context) -> list[Passage]:
    """Return the team's other passages on a statement. Those of conversations are left out."""
    library = context.library
    audiences = await context.source_audiences()
    found = await library.search(doubt.claim.sentence, audiences=audiences, scope="documents")
    if found.failed:
        raise Failure(" ".join(found.problems))
    pages = [one for one in found.passages if _is_indexed(one) and not channel_of(one["source"])]
    others = [one for one in pages if one not in doubt.evidence][:MOST_PASSAGES]
    return [*others, *doubt.evidence] if others else []


async def _judged(
    answer: Answer, doubts: Sequence[DoubtedClaim], context: Context
) -> dict[int, Claim]:
    """Return each statement as judged now, by its index. With no evidence it is not found."""
    passages = list({repr(one): one for doubt in doubts for one in doubt.evidence}.values())
    statements = {
        d.index: Statement.citing(d.claim.sentence, (passages.index(p) + 1 for p in d.evidence))
        for d in doubts
        if d.evidence
    }
    claims = {d.index: Claim(sentence=d.claim.sentence, verdict="not_found") for d in doubts}
    if not statements:
        return claims
    draft = without_citations(answer.report or answer.text)
    inputs = CheckInput(
        draft, passages, answer.question, given=answer.calculations, today=context.today
    )
    rulings, failure = await rule_on(inputs, statements, context.models)
    for index, statement in statements.items():
        if (review := review_of(statement, rulings.get(index), inputs)) is None:
            raise Failure(failure or UNREADABLE)
        claims[index] = claim_of(review, passages)
    return claims


def _lapse_by_verdict(doubt: DoubtedClaim, claim: Claim) -> Lapse | None:
    if claim.verdict == "not_found":
        return Lapse(claim=doubt.index, kind="gone", title=doubt.quoted["title"])
    if claim.verdict not in ("contradicted", "partly_supported"):
        return None
    source, words = claim.passages[0], " ".join(_around_quotes(claim, 0))
    return Lapse(
        claim=doubt.index, kind="differs", title=source["title"], link=_link(source), words=words
    )


def _new_homes(doubt: DoubtedClaim, found: Sequence[Passage]) -> list[Passage]:
    """Return the passages of other pages to which all the quoted sentences have moved."""
    quoted, own = list(_quoted_sentences(doubt.claim)), {one["url"] for one in doubt.evidence}
    homes = [[one for one in found if _stands(old, said, [one])] for old, said in quoted]
    is_moved = all(homes) and not doubt.is_overridden
    return [one for each in homes for one in each if one["url"] not in own] if is_moved else []


def _unjudged_lapse(doubt: DoubtedClaim) -> Lapse:
    source = doubt.evidence[0] if doubt.is_overridden else doubt.quoted
    return Lapse(
        claim=doubt.index,
        kind="overridden" if doubt.is_overridden else "changed",
        title=source["title"],
        link=_link(source),
    )


def _link(passage: Passage) -> str:
    return passage.get("link") or passage["url"]
