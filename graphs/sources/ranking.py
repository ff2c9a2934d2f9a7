"""Scores passages for a query: by keywords, by meaning and by exact matches."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from posixpath import splitext

from graphs.evidence import Passage
from graphs.text.links import canonical
from graphs.text.terms import keywords, terms

_K1, _B = 1.2, 0.5  # BM25; passages are cut to similar lengths, so length counts for little
_TITLE_WEIGHT = 2
_SAME_SOURCE = 0.7  # what is left of a score for each passage already taken from its source

_MEANING = 0.6  # its share of a score; keywords have the rest
_RARE = 5  # a literal in this few passages puts them first, and a commoner one counts for less

_MAX_LITERALS = 4
_SHORT_QUERY = 4  # words
_QUOTED = re.compile(r'["“`]([^"“”`]{2,200})["”`]')
_TOKEN = re.compile(r"(?:--)?\w+(?:(?:[-./]|::)\w+)*", re.ASCII)
# work_mem, --dry-run, os.path, getUserName, E1042, ORA-00942
_CODE = re.compile(r"_|^--|::|[a-z]{2}\.[a-z]{2}|^[a-z]{2,}[A-Z]|^[A-Za-z]+-?\d|^0x")
# ENOENT, 23505, ValueError. In a long question these are more often a name or a year.
_PERHAPS_CODE = re.compile(r"[A-Z]{3,}|\d\w{2,}|\d+(?:\.\d+)+|(?:[A-Z]+[a-z]+){2,}")
_PERIOD = re.compile(r"(?:FY|CY)-?(?:20)?\d\d(?:Q\d)?|[QH][1-4]|(?:19|20)\d\d", re.IGNORECASE)

_OUT_OF_USE = (
    r"(?:deprecated|superseded|obsolete|archived|outdated|out[ -]of[ -]date|retired|disbanded"
    r"|dissolved|discontinued|withdrawn|replaced|no longer)"
)
# Being retired only lowers a document's rank. The notice goes with each passage, for the model.
_SAYS_RETIRED = re.compile(
    rf"\bthis (?:\w+ ){{1,3}}(?:is|was|has been) (?:now )?{_OUT_OF_USE}\b"
    rf"|(?:^|[.;:!\]] )[\W_]*{_OUT_OF_USE}"
    r"(?: (?:by|on|in|as of|since)\b|\W*$|: true|[.;!]|: (?!f))",
    re.IGNORECASE,
)
_FILED_AWAY = re.compile(
    rf"(?:^|[/(\[]|- )_?(?:archives?|old|{_OUT_OF_USE})(?:$|[/)\]:])"
    r"|[-_ ](?:old|deprecated|superseded|obsolete|archived)$",
    re.IGNORECASE,
)


class Bm25:
    """Keyword scores among passages in memory."""

    def __init__(self, passages: Iterable[Passage]) -> None:
        self._counts = [_term_counts(passage) for passage in passages]
        lengths = [count.total() for count in self._counts]
        usual = sum(lengths) / len(lengths) if any(lengths) else 1
        self._lengths = [length / usual for length in lengths]

    def scores(self, query: str, rarities: Mapping[str, float] | None = None) -> list[float]:
        """Return each passage's score.

        Among a search's results the words searched for look common, so `rarities` can give their
        weights in the whole collection.
        """
        scores = [0.0] * len(self._counts)
        for term in dict.fromkeys(terms(query)):
            holders = {at: count[term] for at, count in enumerate(self._counts) if term in count}
            weight = (rarities or {}).get(term) or rarity(len(holders), len(scores))
            for at, times in holders.items():
                scores[at] += weight * saturation(times, self._lengths[at])
        return scores


def select(
    passages: Iterable[Passage], queries: Sequence[str], *, budget_chars: int, limit: int
) -> list[Passage]:
    """Return up to `limit` distinct passages, best first, whose titles and texts fit the budget.

    Passages that share no word with the queries come last, in their given order: they may be in
    another language, or the opening of a page to summarise. Only navigation follows them.
    """
    pool = _without_copies(passages)
    keywords = Bm25(pool)
    scores = _merge_queries([keywords.scores(query) for query in queries], len(pool))
    taken: Counter[str] = Counter()
    order = []
    for index in sorted(range(len(pool)), key=lambda index: -scores[index]):
        url = pool[index]["url"]
        is_last = pool[index].get("kind") == "navigation"
        order.append((is_last, -scores[index] * _SAME_SOURCE ** taken[url], taken[url], index))
        taken[url] += 1

    chosen: list[Passage] = []
    for *_, index in sorted(order):
        passage = pool[index]
        room = budget_chars - len(passage["title"])
        if len(chosen) < limit and room > 0 and (len(passage["text"]) <= room or not chosen):
            chosen.append({**passage, "text": _cut_to(passage["text"], room)})
            budget_chars = room - len(passage["text"])
    return chosen


def _merge_queries(scores_by_query: Sequence[Sequence[float]], count: int) -> list[float]:
    """Return one score a passage. Each query's best match scores at least 1, so all get a turn."""
    best, total = [0.0] * count, [0.0] * count
    for scores in scores_by_query:
        top = max(scores, default=0) or 1
        for at, score in enumerate(scores):
            best[at] = max(best[at], score / top)
            total[at] += score / top / (2 * len(scores_by_query))
    return [one + every for one, every in zip(best, total, strict=True)]


def rarity(holders: int, among: int) -> float:
    """Return the weight of a word that `holders` passages contain."""
    return math.log(1 + (among - holders + 0.5) / (holders + 0.5))


def saturation(times: int, length: float) -> float:
    """Return the share of its weight that a word earns in a passage `length` times the usual."""
    return times / (times + _K1 * (1 - _B + _B * length))


def _term_counts(passage: Passage) -> Counter[str]:
    headings = terms(f"{passage['title']} {passage.get('section', '')}")
    return Counter(terms(passage["text"]) + headings * _TITLE_WEIGHT)


def _without_copies(passages: Iterable[Passage]) -> list[Passage]:
    """Return the passages with one address for each page, and one copy of each text."""
    names: dict[str, Passage] = {}
    distinct: dict[tuple[str, str], Passage] = {}
    for passage in passages:
        # The result of SQL has the address of one of its files, but a title that names them all.
        is_sql = passage["origin"] == "query"
        first = passage if is_sql else names.setdefault(canonical(passage["url"]), passage)
        text = " ".join(passage["text"].casefold().split()).strip(".… ")
        # A short line can be true of two things, and Gemini credits one sentence to many pages.
        is_copy = len(text) > 200 and passage["origin"] != "summary"
        key = (text, "" if is_copy else first["url"])
        if text and (key not in distinct or _precedence(passage) > _precedence(distinct[key])):
            distinct[key] = {**passage, "url": first["url"], "title": first["title"]}

    # A snippet adds nothing to a page that was read and has its words.
    read: dict[str, list[str]] = {}
    for (text, _), passage in distinct.items():
        if passage["origin"] == "page":
            read.setdefault(passage["url"], []).append(text)
    return [
        passage
        for (text, _), passage in distinct.items()
        if _precedence(passage) or not any(text in whole for whole in read.get(passage["url"], ()))
    ]


def _precedence(passage: Passage) -> int:
    """Rank copies of one text: a person's edit first, and a search engine's snippet last."""
    if "edited_by" in passage:
        return 2
    return 0 if passage["origin"] == "snippet" else 1


def _cut_to(text: str, room: int) -> str:
    return text if len(text) <= room else text[: room + 1].rpartition(" ")[0] or text[:room]


def combine(keyword: Mapping[int, float], closeness: Mapping[int, float]) -> dict[int, float]:
    """Return a weighted sum, with each side's best at 1. With no vector, only words count."""
    top_keyword = max(keyword.values(), default=0) or 1
    # When nothing is close, the least distant passage should not pass for a match.
    top_closeness = max(0.5, max(closeness.values(), default=0))
    scores = {}
    for key in keyword.keys() | closeness.keys():
        words = keyword.get(key, 0) / top_keyword
        meaning = closeness[key] / top_closeness if key in closeness else words
        scores[key] = _MEANING * meaning + (1 - _MEANING) * words
    return scores


def exact_bonus(holders: int, among: int) -> float:
    """Return what a passage gains for holding a literal that `holders` passages hold."""
    return 1 if holders <= _RARE else rarity(holders, among) / rarity(_RARE, among)


def hybrid_scores(
    passages: Sequence[Passage],
    query: str,
    keyword: Sequence[float],
    closeness: Mapping[int, float],
) -> list[float]:
    """Return the score of each passage for one query. `closeness` is keyed by position."""
    scores = combine(dict(enumerate(keyword)), closeness)
    for holds in map(literal_pattern, literals(query)):
        holders = [
            at for at, passage in enumerate(passages) if holds.search(with_headings(passage))
        ]
        for at in holders:
            scores[at] += exact_bonus(len(holders), len(passages))
    return [scores[at] for at in range(len(passages))]


def best_first(
    passages: Sequence[Passage], query: str, closeness: Mapping[int, float] | None = None
) -> list[int]:
    """Return the positions of `passages`, best first, with navigation last."""
    scores = hybrid_scores(passages, query, Bm25(passages).scores(query), closeness or {})
    return sorted(
        range(len(passages)), key=lambda at: (passages[at].get("kind") == "navigation", -scores[at])
    )


def with_headings(passage: Passage) -> str:
    return f"{passage['title']}\n{passage.get('section', '')}\n{passage['text']}"


def literals(query: str) -> list[str]:
    """Return what a passage should hold letter for letter: codes, names of settings and quotes."""
    is_short = len(keywords(query)) <= _SHORT_QUERY
    found = _QUOTED.findall(query)
    for token in _TOKEN.findall(_QUOTED.sub(" ", query)):
        is_code = _CODE.search(token) or (is_short and _PERHAPS_CODE.fullmatch(token))
        if is_code and not _PERIOD.fullmatch(token):
            found.append(token)
    return [text for text in dict.fromkeys(map(str.strip, found)) if keywords(text)][:_MAX_LITERALS]


def literal_pattern(literal: str) -> re.Pattern[str]:
    """Return a pattern that finds `work_mem` in any case, but not in `maintenance_work_mem`."""
    words = r"\s+".join(map(re.escape, literal.split()))
    return re.compile(rf"(?<![A-Za-z\d_]){words}(?![A-Za-z\d_])", re.IGNORECASE)


@lru_cache(maxsize=8192)  # every search asks it of each candidate's document
def is_retired(path: str, title: str, notice: str) -> bool:
    """Return True if a document's opening, name or folder says that it no longer holds."""
    names = (splitext(path)[0], title)
    return bool(_SAYS_RETIRED.search(notice)) or any(map(_FILED_AWAY.search, names))
