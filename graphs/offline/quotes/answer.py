"""Lays quotes out as an answer: up to three best passages, or a channel's latest messages."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from graphs.check.markup import literal
from graphs.events import Answer, Claim
from graphs.evidence import Passage
from graphs.offline.quotes.excerpts import PassageExcerpt, excerpts
from graphs.offline.quotes.scoring import (
    ScoredPassage,
    ThreadFiles,
    Weights,
    first_of_each_source,
    matches,
)
from graphs.sources.citations import source_key, sources_of
from graphs.sources.library import Library
from graphs.sources.ranking import is_retired
from graphs.text.links import without_links
from graphs.text.phrases import clipped
from graphs.text.sentences import split_sentences

MAX_QUOTES = 3
MAX_SOURCES = 6  # those that are not quoted are named as further reading
MOST_MESSAGES = 10
_MESSAGE_CHARS = 280
_WORTH_NAMING = 0.2  # of the best passage's score
_SAME_SOURCE = 0.8  # what is left of a score for each better passage from its source
_READ_CLOSELY, _SENTENCES_EACH = 8, 8  # passages that are compared sentence by sentence
_SENTENCE_CHARS = 20  # a shorter one is a heading or a fragment
_LUCK = 0.1  # how much closer the best of several sentences is by chance

INTRODUCTION = "I am quoting the passages that best match your question:"
OUT_OF_DATE = "I am quoting the best match, which is from a document marked as out of date:"
OPENING = "Nothing in what you gave me matches those words, so I am quoting how it begins:"
NOTHING_FOUND = (
    "I found nothing that answers this, and I will not answer from memory. "
    "Try other words, or give me a link or a file."
)


@dataclass(frozen=True)
class _Choice:
    introduction: str
    quotable: list[Passage]  # best first
    related: list[Passage]


async def quote_best(
    library: Library,
    question: str,
    passages: Sequence[Passage],
    *,
    seen: str = "",
    thread: ThreadFiles | None = None,
) -> Answer:
    """Quote the best passages, cut to their best sentences. Nothing in `seen` is repeated."""
    words = without_links(question)
    closeness = await library.closeness(passages, words)
    sources = {passage.get("source", "") for passage in passages}
    rarities = None if "" in sources else await library.documents.rarities(words, list(sources))
    found = await asyncio.to_thread(matches, words, passages, closeness, rarities)
    closely, by_sentence = found, {}
    if closeness:  # the sentence that answers is easily drowned by the rest of its passage
        likeliest = [match.passage for match in found[:_READ_CLOSELY]]
        by_sentence = await _closeness(library, words, _sentences(likeliest))
        for at in closeness:
            if passages[at] in likeliest:
                best = _closest(passages[at]["text"], by_sentence)
                closeness[at] = max(closeness[at], best - _LUCK)
        closely = await asyncio.to_thread(matches, words, passages, closeness, rarities)
    choice = _choose(passages, closely, thread or ThreadFiles())
    if closeness:  # a row means little without its header
        options = (one for passage in choice.quotable[:MAX_QUOTES] for one in excerpts(passage))
        by_sentence |= await _closeness(library, words, (e.whole for e in options if e.above))
    # Only a few were read closely, so the sources to name keep the order that compared all alike.
    order = [match.passage["url"] for match in found]
    choice.related.sort(key=lambda passage: order.index(passage["url"]))
    return _answer(choice, Weights(words, passages), by_sentence, seen)


def quote_latest(messages: Sequence[Passage], introduction: str) -> Answer:
    """Quote the last of a channel's `messages`, which are in reading order."""
    latest = list({message["url"]: message for message in messages}.values())[-MOST_MESSAGES:]
    paragraphs, claims = [introduction], []
    for number, message in enumerate(latest, 1):
        words = clipped(message["text"], _MESSAGE_CHARS)
        paragraphs.append(f"> {literal(words)} [{number}]")
        claims.append(Claim(sentence=words, passages=[message]))
    left_out = f"I quoted the last {len(latest)} of {len(messages):,} messages."
    return Answer(
        text="\n\n".join(paragraphs),
        sources=list(sources_of(latest).values()),
        claims=claims,
        notes=[left_out] if len(latest) < len(messages) else [],
    )


def _sentences(passages: Sequence[Passage]) -> list[str]:
    return [
        " ".join(sentence.split())
        for passage in passages
        for sentence in split_sentences(passage["text"])[:_SENTENCES_EACH]
        if len(sentence) >= _SENTENCE_CHARS
    ]


async def _closeness(library: Library, question: str, lines: Iterable[str]) -> dict[str, float]:
    passages = [Passage(title="", url="", text=line, origin="snippet") for line in lines]
    closeness = await library.closeness(passages, question)
    return {passages[at]["text"]: close for at, close in closeness.items()}


def _closest(text: str, by_sentence: Mapping[str, float]) -> float:
    """Return the closeness of the best sentence in `text`."""
    line = " ".join(text.split())
    return max((close for sentence, close in by_sentence.items() if sentence in line), default=0)


def _choose(
    passages: Sequence[Passage], found: Sequence[ScoredPassage], thread: ThreadFiles
) -> _Choice:
    """Choose the passages to quote, those to name, and the words that introduce them."""
    found = [match for match in found if match.passage.get("kind") != "navigation"]
    edited = [passage for passage in passages if "edited_by" in passage]
    leading = [match.passage for match in thread.leading(found)]
    if any(match.answers and not _is_retired(match.passage) for match in found[:_READ_CLOSELY]):
        found = [match for match in found if not _is_retired(match.passage)]
    best = found[0].score if found else 0
    found = [match for match in found if match.score >= best * _WORTH_NAMING]
    related = [match for match in found if match.is_related or match.is_linked]
    further = [match.passage for match in first_of_each_source(related)]
    is_answered = bool(edited) or any(match.answers for match in found[:_READ_CLOSELY])
    if is_answered or leading:
        rivals = [match for match in related if is_answered and match.rivals(related[0])]
        others = [passage for passage in _varied(rivals) if passage not in leading]
        # The last place is kept for the best of the rest, in case the question is about that.
        first = leading[: MAX_QUOTES - 1 if others else MAX_QUOTES]
        quotable = [*edited, *first, *others]
        is_old = any(map(_is_retired, quotable[:1]))
        return _Choice(OUT_OF_DATE if is_old else INTRODUCTION, quotable, further)

    # "Summarise this" matches nothing, and the opening of what was supplied is all there is.
    if opening := [p for p in thread.opening if p.get("kind") != "navigation"]:
        return _Choice(OPENING, opening[:MAX_QUOTES], [])
    return _Choice(NOTHING_FOUND, [], further if any(m.is_related for m in found) else [])


def _is_retired(passage: Passage) -> bool:
    path, notice = passage.get("path", ""), passage.get("notice", "")
    return bool(path) and is_retired(path, passage["title"], notice)


def _varied(found: Sequence[ScoredPassage]) -> list[Passage]:
    """Order the passages by score, with each further one from a source counting for less."""
    taken: Counter[str] = Counter()
    scored = []
    for match in found:
        scored.append((match.score * _SAME_SOURCE ** taken[match.passage["url"]], match.passage))
        taken[match.passage["url"]] += 1
    return [passage for _, passage in sorted(scored, key=lambda pair: -pair[0])]


def _best(
    options: Sequence[PassageExcerpt], weights: Weights, by_sentence: Mapping[str, float]
) -> PassageExcerpt:
    """Return the best excerpt. Code never seems close in meaning, so its words are enough."""
    shares = {option: weights.share(option.whole) for option in options}
    most = max(shares.values())
    code = [option for option in options if option.code and shares[option] >= most > 0]
    return max(code or options, key=lambda one: shares[one] + _closest(one.whole, by_sentence))


def _answer(
    choice: _Choice, weights: Weights, by_sentence: Mapping[str, float], seen: str
) -> Answer:
    quotes: list[tuple[Passage, PassageExcerpt]] = []
    seen = _letters(seen)
    for passage in choice.quotable:
        if len(quotes) < MAX_QUOTES and (options := excerpts(passage)):
            is_opening = choice.introduction == OPENING
            best = options[0] if is_opening else _best(options, weights, by_sentence)
            if (letters := _letters(best.text + best.code)) not in seen:
                quotes.append((passage, best))
                seen += letters
    if not quotes and choice.introduction != NOTHING_FOUND:
        return Answer(text=NOTHING_FOUND)

    quoted = [passage for passage, _ in quotes]
    urls = {passage["url"] for passage in quoted}
    further = [p for p in choice.related if p["url"] not in urls][: MAX_SOURCES - len(urls)]
    sources = sources_of([*quoted, *further])
    marks = {key: f"[{number}]" for number, key in enumerate(sources, 1)}
    paragraphs = [choice.introduction]
    for passage, excerpt in quotes:
        editor = f"(edited by {literal(name)}) " if (name := passage.get("edited_by")) else ""
        paragraphs.append(excerpt.markdown(editor + marks[source_key(passage)]))
    if further:
        named = (f"{literal(p['title'])} {marks[source_key(p)]}" for p in further)
        label = "Further reading" if quotes else "Nearest to the subject"
        paragraphs.append(f"{label}: {', '.join(named)}")
    return Answer(
        text="\n\n".join(paragraphs),
        sources=list(sources.values()),
        claims=[Claim(sentence=excerpt.text, passages=[passage]) for passage, excerpt in quotes],
    )


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text)
