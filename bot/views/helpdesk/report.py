"""The help desk's report, which is the same under `/footnote report`, on Home and in a DM.

Its chart is text, since neither Home nor a private reply can carry an uploaded picture.
"""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from bot.domain.thread import Thread
from bot.store.helpdesk import HelpQuestion, HelpReport
from bot.views.blocks import (
    Block,
    Link,
    View,
    actions,
    button,
    code,
    linked,
    modal,
    mrkdwn,
    page_of,
    pager,
    section,
)
from bot.views.markdown import escape
from graphs.text.phrases import clipped, counted, shorten

TITLE = "Help desk report"
MOST_LINES, MOST_LINKS = 5, 4  # under a heading and in a line, outside the full report
LINKS_PER_LINE, BLOCKS_PER_PAGE = 20, 60  # in the full report
WIDEST_BAR, MOST_CHARS_EACH = 22, 3  # the chart has to fit a phone
WORDS_CHARS, SECTION_CHARS = 200, 2900
_OUTCOMES = {
    ("█", "solved"): ("solved",),
    ("▒", "answered, unconfirmed"): ("answered",),
    ("░", "handed over"): ("handed_over", "unanswered", "failed"),
    ("·", "left to a quicker colleague"): ("overtaken",),
}


class ReportLine(NamedTuple):
    text: str  # mrkdwn
    threads: Sequence[Thread]
    button: Block | None = None


def blocks(report: HelpReport, link: Link) -> list[Block]:
    """Return the top of each list, and a button to the full report if that has more."""
    if not (lists := _lists(report)):
        return [_heading(report)]
    shown, is_cut = [_heading(report), *_chart(report)], False
    for title, lines in lists.items():
        rest = f" ({MOST_LINES} of {len(lines):,})" if lines[MOST_LINES:] else ""
        shown += _sections(title and f"*{title}*{rest}", lines[:MOST_LINES], link, MOST_LINKS)
        is_cut |= bool(rest) or any(line.threads[MOST_LINKS:] for line in lines)
    more = actions(button("See all", "report.all", report.start.date().isoformat()))
    return [*shown, more] if is_cut else shown


def full(report: HelpReport, link: Link, page: int) -> View:
    """Return a page of every line, with every thread."""
    sections = []
    for title, lines in _lists(report).items():
        wrapped = [part for line in lines for part in _wrapped(line)]
        sections += _sections(title and f"*{title}*", wrapped, link, LINKS_PER_LINE)
    shown, page, pages = page_of(sections, BLOCKS_PER_PAGE, page)
    paging = pager("report.all", report.start.date().isoformat(), page, pages)
    return modal(TITLE, [_heading(report), *shown, *paging])


def _wrapped(line: ReportLine) -> list[ReportLine]:
    """Return the line, and further ones for the links that it cannot hold."""
    threads, starts = line.threads, range(LINKS_PER_LINE, len(line.threads), LINKS_PER_LINE)
    further = [ReportLine("…", threads[at : at + LINKS_PER_LINE]) for at in starts]
    return [line._replace(threads=threads[:LINKS_PER_LINE]), *further]


def _heading(report: HelpReport) -> Block:
    first, *_, last = report.days
    span = f"{first.day} {first:%B} to {last.day} {last:%B}"
    places = ", ".join(f"<#{channel}>" for channel in report.channels)
    return section(mrkdwn(f"*{counted(len(report.questions), 'question')}* in {places}, {span}"))


def _chart(report: HelpReport) -> list[Block]:
    """Return a bar for each day. The lines of outcomes that follow it are its legend."""
    if not report.questions:
        return []
    scale = min(WIDEST_BAR / max(map(len, report.days.values())), MOST_CHARS_EACH)
    rows = []
    for day, asked in report.days.items():
        bar = "".join(mark * ceil(len(own) * scale) for (mark, _), own in _by_outcome(asked))
        rows.append(f"{day:%a %d} {len(asked):>3} {bar}".rstrip())
    return [code("\n".join(rows))]


def _by_outcome(
    questions: Sequence[HelpQuestion],
) -> list[tuple[tuple[str, str], list[HelpQuestion]]]:
    """Group the questions under the mark and name of each outcome that any of them had."""
    groups = {
        name: [one for one in questions if one.outcome in outcomes]
        for name, outcomes in _OUTCOMES.items()
    }
    return [(name, own) for name, own in groups.items() if own]


def _lists(report: HelpReport) -> dict[str, list[ReportLine]]:
    """Return the report's lists by their titles, leaving out the empty ones."""
    drafted = {answer.origin for answer in report.answers}
    lists = {
        "": [
            ReportLine(f"`{mark}` {len(own):,} {name}", _threads(own))
            for (mark, name), own in _by_outcome(report.questions)
        ],
        "Commonest themes": [
            ReportLine(f"• {_words(own[0].theme)} ({len(own):,})", _threads(own))
            for own in report.themes
        ],
        "What the sources could not answer": [_gap(own, drafted) for own in report.unanswered],
        "👎 on answers": [
            ReportLine(
                f"• “{_words(one.reason)}”" if one.reason else "• No reason given", [one.thread]
            )
            for one in report.complaints
        ],
        "Pages that a team answer contradicts": [
            ReportLine(f"• {linked(shorten(page.title, 80), page.url)}", threads)
            for page, threads in report.contradicted
        ],
    }
    return {title: lines for title, lines in lists.items() if lines}


def _gap(questions: Sequence[HelpQuestion], drafted: set[str]) -> ReportLine:
    """Return the line for a question that went unanswered, perhaps several times."""
    threads, text = _threads(questions), f"• {_words(questions[0].summary) or 'A question'}"
    if not drafted.isdisjoint(thread.id for thread in threads):
        return ReportLine(f"{text} _A draft waits for approval._", threads)
    return ReportLine(text, threads, button("Write the answer", "answer.write", threads[0].id))


def _sections(title: str, lines: Sequence[ReportLine], link: Link, most_links: int) -> list[Block]:
    """Lines share a section while they fit, but one with a button has its own."""
    texts: list[tuple[str, Block | None]] = [(title, None)] if title else []
    for line in lines:
        text = f"{line.text} · {_links(line.threads, link, most_links)}"
        if texts and not (line.button or texts[-1][1]) and len(texts[-1][0] + text) < SECTION_CHARS:
            texts[-1] = (f"{texts[-1][0]}\n{text}", None)
        else:
            texts.append((text, line.button))
    return [section(mrkdwn(text), accessory) for text, accessory in texts]


def _links(threads: Sequence[Thread], link: Link, most: int) -> str:
    if len(threads) == 1:
        return linked("thread", link(threads[0]))
    links = ", ".join(linked(str(n), link(thread)) for n, thread in enumerate(threads[:most], 1))
    return f"threads {links}{', …' if threads[most:] else ''}"


def _threads(questions: Sequence[HelpQuestion]) -> list[Thread]:
    return [question.thread for question in questions]


def _words(text: str) -> str:
    return escape(clipped(text, WORDS_CHARS))
