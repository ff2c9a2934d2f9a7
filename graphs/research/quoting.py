"""An answer made of the sources' own words, for when there is no model to write one."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from graphs.citations.markup import literal
from graphs.citations.numbering import title_of
from graphs.citations.sentences import sentence_spans
from graphs.events import Answer, Claim, Source
from graphs.evidence import Passage
from graphs.research.leads import Weights, ranked
from graphs.research.queries import without_links
from graphs.search.links import canonical, links_in

MAX_QUOTES = 6
MAX_QUOTE_CHARS = 360
_A_SOURCE = 2  # quotes, when there are other sources
_WORTH_QUOTING = 0.35  # of the best passage's score
_BESIDE_A_WHOLE_ANSWER = 0.85  # the same, when one sentence holds every word of the question
_ON_TOPIC = 0.3  # the least score of the best passage
_TABLE_ROW = re.compile(r"^\| *(.*\w.*?) *\|$", re.MULTILINE)
_HEADING = re.compile(r"[^\n.!?。:|\d]{1,60}\n\n")

INTRODUCTION = "I am quoting the passages that best match your question:"
NOTHING_FOUND = (
    "I found nothing that answers this, and I will not answer from memory. "
    "Try other words, or give me a link or a file."
)


def quote(question: str, passages: Sequence[Passage], *, seen: str = "") -> Answer:
    """The best passages, cut to their best sentences. None that is in `seen` is repeated."""
    links = set(map(canonical, links_in(question)))
    supplied = [p for p in passages if p["origin"] == "file" or canonical(p["url"]) in links]
    question = without_links(question)
    weights = Weights(question, passages)
    # "Summarise this" matches nothing, and the opening of what was supplied is the best there is.
    worthy = _on_topic(question, passages, weights) or supplied
    numbers: dict[str, int] = {}
    sources, claims, quotes = [], [], []
    for passage, excerpt in _excerpts(worthy, weights, _letters(seen)):
        if passage["url"] not in numbers:
            sources.append(Source(title=title_of(passage), url=passage["url"]))
            numbers[passage["url"]] = len(sources)
        editor = f" (edited by {literal(name)})" if (name := passage.get("edited_by")) else ""
        quotes.append(f"> {literal(excerpt)}{editor} [{numbers[passage['url']]}]")
        claims.append(Claim(sentence=excerpt, passages=[passage]))
    if not quotes:
        return Answer(text=NOTHING_FOUND)
    return Answer(text="\n\n".join([INTRODUCTION, *quotes]), sources=sources, claims=claims)


def _on_topic(question: str, passages: Sequence[Passage], weights: Weights) -> list[Passage]:
    scored = ranked(question, passages)
    best = scored[0][0] if scored else 0
    text = scored[0][1]["text"] if scored else ""
    is_whole = any(weights.share(text[start:end]) > 0.999 for start, end in sentence_spans(text))
    floor = (
        best * (_BESIDE_A_WHOLE_ANSWER if is_whole else _WORTH_QUOTING)
        if best >= _ON_TOPIC
        else math.inf
    )
    edited = [passage for passage in passages if "edited_by" in passage]
    return edited + [passage for score, passage in scored if score >= floor]


def _excerpts(worthy: list[Passage], weights: Weights, seen: str) -> list[tuple[Passage, str]]:
    most = _A_SOURCE if len({passage["url"] for passage in worthy}) > 1 else MAX_QUOTES
    chosen: list[tuple[Passage, str]] = []
    used: Counter[str] = Counter()
    for passage in worthy:
        excerpt = _excerpt(passage["text"], weights)
        if used[passage["url"]] < most and _letters(excerpt) not in seen:
            chosen.append((passage, excerpt))
            used[passage["url"]] += 1
            seen += _letters(excerpt)
    return chosen[:MAX_QUOTES]


def _excerpt(text: str, weights: Weights) -> str:
    """The run of whole sentences that holds most of the question; the earliest, on a tie."""
    spans = list(sentence_spans(text))
    if len(spans) > 1 and _HEADING.match(text):
        spans = [span for span in spans if span[0] > text.index("\n")] or spans
    runs = []
    for index, (start, first_end) in enumerate(spans):
        ends = (end for _, end in spans[index : index + 8] if end - start <= MAX_QUOTE_CHARS)
        runs.append(text[start : max(ends, default=first_end)])
    if rows := _TABLE_ROW.findall(text):  # run together, rows are unreadable
        runs = [*(run for run in runs if "|" not in run), *rows]
    best = " ".join(max(runs, key=weights.share, default="").split())
    return best if len(best) <= 2 * MAX_QUOTE_CHARS else f"{best[: 2 * MAX_QUOTE_CHARS]}…"


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text)
