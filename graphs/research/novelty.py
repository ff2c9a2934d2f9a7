"""What a watch has seen and reported, and the rule that tells news without a model."""

import re
from collections.abc import Callable, Collection, Iterable
from hashlib import blake2s
from itertools import groupby

from graphs.events import Answer
from graphs.evidence import Passage
from graphs.reading.sentences import sentence_spans, split_sentences
from graphs.sources.links import canonical, links_in, without_links
from graphs.sources.numbering import without_citations
from graphs.sources.selection import is_relevant
from graphs.sources.words import terms

NOTHING_NEW = "Nothing new since the last check."
MAX_STATEMENT_CHARS = 300

_REPORTED = "reported "  # starts an entry in `seen`
_LEAST_WORDS = 3  # that carry meaning; with fewer it is a label or a date
_BOILERPLATE = re.compile(
    r"\d[\d,.]*[km]? (?:views|comments|likes|shares|reads)\b|\bviews: ?\d[\d,.]*"
    r"|\b(?:viewed|read|shared) \d[\d,.]* times|\b\d+ \w+ ago\b"
    r"|(?:©|\bcopyright \d{4}|\ball rights reserved|\b(?:last|page) (?:updated|modified)\b).*",
    re.IGNORECASE,
)
_FIGURE_OR_DENIAL = re.compile(r"\d+(?:[.,]\d+)*|\b(?:no|not|never)\b|n['’]t\b")


def fingerprints(passages: Iterable[Passage]) -> set[str]:
    """One for each sentence, so a page that is only cut differently has nothing new."""
    return {fingerprint(sentence) for p in passages for sentence in split_sentences(p["text"])}


def fingerprint(sentence: str) -> str:
    return blake2s(" ".join(sentence.casefold().split()).encode(), digest_size=5).hexdigest()


def report_entries(answer: Answer) -> list[str]:
    """The answer's statements, as entries for `seen`. A channel's messages are not kept."""
    statements = (
        without_citations(claim.sentence)
        for claim in answer.claims
        if claim.passages and all(passage["origin"] != "message" for passage in claim.passages)
    )
    sentences = (
        " ".join(s.split()) for statement in statements for s in split_sentences(statement)
    )
    return [_REPORTED + sentence[:MAX_STATEMENT_CHARS] for sentence in sentences]


def reported_in(seen: Iterable[str]) -> list[str]:
    return [entry.removeprefix(_REPORTED) for entry in seen if entry.startswith(_REPORTED)]


def excerpts(passage: Passage, is_wanted: Callable[[str], bool]) -> list[Passage]:
    """Each unbroken run of wanted sentences, so that nothing old comes along between two."""
    text = passage["text"]
    runs = groupby(sentence_spans(text), lambda span: is_wanted(text[span[0] : span[1]]))
    wanted = [list(spans) for is_kept, spans in runs if is_kept]
    if wanted and passage.get("kind") in ("table", "code"):
        return [passage]  # a row means nothing without its header
    return [{**passage, "text": text[spans[0][0] : spans[-1][1]]} for spans in wanted]


def news(passages: Iterable[Passage], seen: Collection[str], question: str) -> list[Passage]:
    """The unseen sentences that say something more, and are on the subject.

    It compares words, so it takes an old story in other words for news.
    """
    passages = [passage for passage in passages if passage.get("kind") != "navigation"]
    seen, asked = set(seen), set(terms(without_links(question)))
    familiar = [
        (passage["url"], sentence)
        for passage in passages
        for sentence in split_sentences(passage["text"])
        if fingerprint(sentence) in seen
    ]
    reported = [_content(statement, asked) for statement in reported_in(seen)]
    earlier = [*reported, *(_content(sentence, asked) for _, sentence in familiar)]
    known_pages, linked = {url for url, _ in familiar}, set(map(canonical, links_in(question)))

    def says_more(sentence: str) -> bool:
        words = _content(sentence, asked)
        is_unseen = fingerprint(sentence) not in seen and len(words) >= _LEAST_WORDS
        return is_unseen and not any(words <= old for old in earlier)

    def is_on_subject(excerpt: Passage) -> bool:
        if canonical(excerpt["url"]) in linked:
            return True
        if excerpt["url"] not in known_pages:
            return is_relevant(question, excerpt)
        # A known page's title matches whatever changes under it, so only the new words count.
        words = _content(excerpt["text"], asked)
        return bool(words & asked) or any(len(words & old) > 1 for old in reported)

    return [e for passage in passages for e in excerpts(passage, says_more) if is_on_subject(e)]


def _content(text: str, asked: set[str]) -> set[str]:
    """Its words, figures and denials, less counters and footers that were not asked about."""
    text = _BOILERPLATE.sub(lambda found: found[0] if _is_asked(found[0], asked) else " ", text)
    words = {term for term in terms(text) if not term[0].isdigit()}
    return words.union(_FIGURE_OR_DENIAL.findall(text.lower()))


def _is_asked(boilerplate: str, asked: set[str]) -> bool:
    """Whether it is a count of what the question names. A footer may name it by chance."""
    return boilerplate[0].isdigit() and bool(asked.intersection(terms(boilerplate)[-1:]))
