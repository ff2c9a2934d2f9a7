"""Turns a writer's draft into an answer whose citations have been checked and renumbered."""

import re
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType

from graphs.citations.draft import statements_in
from graphs.citations.links import without_source_list, without_unknown_links
from graphs.citations.numbering import title_of, without_marks
from graphs.citations.review import Review, Reviewer
from graphs.citations.words import language, terms
from graphs.events import Answer, Claim, Source
from graphs.evidence import Passage

_MARKS = {"CJK": "（⚠ 来源中未找到）", "ja": "（⚠ 出典に見当たりません）"}
_MARK = " (⚠ not found in the sources)"
_ENDING = re.compile(r"(?:[.:。：]| ?\|)\Z")
_REJECTED = "The model found no support for it in the passages."

Edit = tuple[int, int, str]


def check(
    draft: str,
    passages: Sequence[Passage],
    *,
    question: str,
    given: Sequence[str] = (),
    judged: Mapping[str, bool] = MappingProxyType({}),
) -> Answer:
    """Checks a Markdown draft that cites `passages[n - 1]` as [n].

    Figures and links in `question` and `given` are no error. `judged` holds a model's verdicts on
    the sentences from `doubtful`.
    """
    draft, reviews = _review(draft, passages, [question, *given])
    for review in reviews:
        _apply_verdict(review, _verdict_on(review, judged))

    sources = _sources([passages[number - 1] for review in reviews for number in review.numbers])
    positions = {key: position for position, key in enumerate(sources, 1)}
    labels = [f"[{positions.get(_source_key(passage))}]" for passage in passages]
    mark = _MARKS.get(language(draft), _MARK)
    edits = [edit for review in reviews for edit in _edits(draft, review, labels, mark)]
    claims = [_claim(review, passages) for review in reviews if review.numbers or review.problem]
    return Answer(
        text=_edited(draft, edits).strip(),
        sources=list(sources.values()),
        claims=claims,
        unsupported=list(dict.fromkeys(claim.sentence for claim in claims if claim.problem)),
    )


def doubtful(
    draft: str, passages: Sequence[Passage], *, question: str, given: Sequence[str] = ()
) -> list[Claim]:
    """The sentences worth a model's judgement: those marked, and those that words cannot settle."""
    _, reviews = _review(draft, passages, [question, *given])
    claims = [
        _claim(review, passages)
        for review in reviews
        if review.problem or (review.numbers and not review.findings.is_convincing)
    ]
    return list({claim.sentence: claim for claim in claims}.values())


def _review(
    draft: str, passages: Sequence[Passage], trusted: list[str]
) -> tuple[str, list[Review]]:
    draft = without_unknown_links(
        without_source_list(without_marks(draft.replace("\r\n", "\n"))),
        addresses=[passage["url"] for passage in passages],
        texts=[*(passage["text"] for passage in passages), *trusted],
    )
    reviewer = Reviewer(passages, trusted, draft)
    return draft, [reviewer.review(one) for one in statements_in(draft, len(passages))]


def _verdict_on(review: Review, judged: Mapping[str, bool]) -> bool | None:
    """A rejection outlasts a revision that only rewords the sentence."""
    text = review.statement.text
    if text in judged or review.findings.is_convincing:
        return judged.get(text)
    rejected = (set(terms(sentence)) for sentence, supported in judged.items() if not supported)
    return False if any(set(terms(text)) == words for words in rejected) else None


def _apply_verdict(review: Review, is_supported: bool | None) -> None:
    """A model may vouch for wording, but not for a figure that no passage gives."""
    if is_supported:
        review.problem = review.findings.missing_figures
    elif is_supported is not None:
        review.problem = review.problem or _REJECTED


def _claim(review: Review, passages: Sequence[Passage]) -> Claim:
    cited = [passages[number - 1] for number in review.numbers]
    return Claim(sentence=review.statement.text, passages=cited, problem=review.problem)


def _source_key(passage: Passage) -> str:
    return passage["url"] or passage["title"]


def _sources(cited: list[Passage]) -> dict[str, Source]:
    sources: dict[str, Source] = {}
    for passage in cited:
        if _source_key(passage) not in sources or passage.get("edited_by"):
            sources[_source_key(passage)] = Source(title=title_of(passage), url=passage["url"])
    return sources


def _edits(draft: str, review: Review, labels: list[str], mark: str) -> Iterator[Edit]:
    """Each citation stays where it was. Passages that the review added go to the last one."""
    statement = review.statement
    added = [number for number in review.numbers if number not in statement.cited]
    for citation in statement.citations:
        numbers = [number for number in citation.numbers if number in review.numbers]
        if citation is statement.citations[-1]:
            numbers += added
        text = "".join(dict.fromkeys(labels[number - 1] for number in numbers))
        start = citation.start
        if not text and draft[start - 1 : start] == " ":
            start -= 1
        elif text and draft.startswith("(", citation.end):
            text += " "  # or it would read as a link
        yield start, citation.end, text
    if review.problem:
        ending = _ENDING.search(draft, statement.start, statement.end)
        at = ending.start() if ending else statement.end
        yield at, at, mark


def _edited(draft: str, edits: list[Edit]) -> str:
    pieces, done = [], 0
    for start, end, text in sorted(edits):
        pieces += [draft[done:start], text]
        done = end
    return "".join(pieces) + draft[done:]
