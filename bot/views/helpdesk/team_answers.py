"""A team answer's cards, forms and lists. Its words are always shown as plain text."""

from collections.abc import Sequence

from bot.domain.thread import Thread
from bot.views.blocks import (
    Block,
    Message,
    View,
    actions,
    button,
    context,
    linked,
    modal,
    mrkdwn,
    page_of,
    pager,
    plain,
    quote,
    section,
    text_input,
)
from bot.views.markdown import escape
from graphs.evidence import MEMBERS
from graphs.sources.team_answers import MAX_ANSWER_CHARS, MAX_QUESTION_CHARS, TeamAnswer
from graphs.text.phrases import counted, shorten

ON_HOME, PER_PAGE = 4, 15
ERASED = "This team answer was erased, with the message or thread that it came from."


def card(answer: TeamAnswer) -> Message:
    """Return the card that asks for approval, or whether an approved answer still holds."""
    if answer.state == "pending":
        title = "Save this as a team answer?"
    else:
        title = f"Does this team answer still hold? {answer.remark}"
    heading = section(mrkdwn(f"*{escape(title)}*"))
    return Message(title, [heading, *_body(answer), _buttons(answer)])


def closed(answer: TeamAnswer) -> Message:
    """Return what a card becomes once it has been dealt with."""
    if not answer.answer:
        return Message(ERASED, [context(plain(ERASED))])
    return Message("Team answer", [*_body(answer), context(mrkdwn(_status(answer)))])


def outcome(answer: TeamAnswer) -> Message:
    """Return the message that tells the proposer what was decided."""
    if answer.state == "dropped":
        return Message(answer.remark, [section(plain(answer.remark))])
    text = f"Thank you for your answer to “{escape(answer.question)}”. {_status(answer)}"
    return Message(f"Your answer was {answer.state}.", [section(mrkdwn(text))])


def erased(answer: TeamAnswer, link: str) -> Message:
    """Return the message that tells an owner that their answer was erased."""
    where = "a DM" if Thread.parse(answer.origin).place.direct else linked("this thread", link)
    text = (
        f"I erased a team answer from {where}, as the words behind it were deleted, edited or "
        "forgotten. If it still holds, save it again."
    )
    return Message("I erased a team answer.", [section(mrkdwn(text))])


def home_blocks(answers: Sequence[TeamAnswer]) -> list[Block]:
    if not answers:
        return [section(plain("None yet. Choose “Save as an answer” in a message's menu."))]
    rest = actions(button(f"See all {len(answers):,}", "answer.list", "all"))
    return [*_rows(answers[:ON_HOME]), *([rest] if answers[ON_HOME:] else [])]


def listing(answers: Sequence[TeamAnswer], page: int) -> View:
    shown, page, pages = page_of(answers, PER_PAGE, page)
    rows = _rows(shown)
    heading = context(plain(counted(len(answers), "answer")))
    return modal("Team answers", [heading, *rows, *pager("answer.list", "all", page, pages)])


def edit_form(answer: TeamAnswer) -> View:
    fields = _fields(answer.question, answer.answer)
    return modal("Edit", fields, callback="answer.edit", submit="Approve", about=_id(answer))


def correction_form(turn: str) -> View:
    """Return the form that follows a 👎 in a channel."""
    field = _input("answer", "What is right? If you don't know, say what is wrong.")
    note = context(plain("A correction goes to an owner. I learn nothing unless they approve it."))
    return modal("What is right?", [field, note], callback="answer.vote", submit="Send", about=turn)


def proposal_form(about: str, question: str = "", answer: str = "") -> View:
    """Return the form for a new answer. `about` is the id of a thread, a turn or a message."""
    note = "An owner approves it first."
    if Thread.parse(about).place.direct:
        note = (
            "Send shows these two fields and your name to an owner, and nothing else of this DM. "
            "If they approve, your colleagues get this answer. Cancel shows nobody anything."
        )
    blocks = [*_fields(question, answer), context(plain(note))]
    return modal("What is right?", blocks, callback="answer.propose", submit="Send", about=about)


def readers_of(audience: str) -> str:
    """Return an audience in words, as mrkdwn."""
    parts = audience.split("+")
    channels = " and ".join(f"<#{part}>" for part in parts if part != MEMBERS)
    who = "full members" if MEMBERS in parts else "people"
    return f"{who} who may read {channels}" if channels else who


def _fields(question: str, answer: str) -> list[Block]:
    return [
        _input("question", "Question", question, MAX_QUESTION_CHARS),
        _input("answer", "The right answer", answer),
    ]


def _input(name: str, label: str, value: str = "", most: int = MAX_ANSWER_CHARS) -> Block:
    return text_input(name, label, value=shorten(value, most), max_length=most)


def _id(answer: TeamAnswer) -> str:
    """Return the id with the version, so that nobody approves words that they have not seen."""
    return f"{answer.id}/{answer.version}"


def _body(answer: TeamAnswer) -> list[Block]:
    pages = ", ".join(linked(shorten(p.title, 80), p.url) for p in answer.contradicted[:5])
    origin = Thread.parse(answer.origin)
    where = "a DM" if origin.place.direct else linked("a thread", answer.url)
    by = f"<@{answer.proposer}> in " if answer.proposer else ""
    readers = readers_of(answer.audience)
    lines = [f"From {by}{where}. For {readers}.", pages and f"It overrides {pages}."]
    return [
        section(plain(answer.question)),
        quote(answer.answer),
        context(mrkdwn(" ".join(filter(None, lines)))),
    ]


def _status(answer: TeamAnswer) -> str:
    by = f" by <@{answer.decided_by}>" if answer.decided_by else ""
    match answer.state:
        case "approved":
            return f"Approved{by} on {answer.approved_on}."
        case "rejected":
            return f"Rejected{by}" + (f": {escape(answer.remark)}" if answer.remark else ".")
        case "retired":
            return f"Retired{by}."
        case "replaced":
            return "A newer answer has replaced it."
    return "Waiting for approval."


def _buttons(answer: TeamAnswer) -> Block:
    id = _id(answer)
    edit = button("Edit", "answer.edit", id)
    if answer.state == "pending":
        approve = button("Approve", "answer.approve", id, "primary")
        return actions(approve, edit, button("Reject", "answer.reject", id, "danger"))
    sure = {
        "title": plain("Retire this answer?"),
        "text": plain("I will stop using it."),
        "confirm": plain("Retire"),
        "deny": plain("Keep it"),
    }
    return actions(
        *([button("It still holds", "answer.approve", id, "primary")] if answer.remark else []),
        edit,
        button("Retire", "answer.retire", id) | {"confirm": sure},
    )


def _rows(answers: Sequence[TeamAnswer]) -> list[Block]:
    blocks = []
    for answer in answers:
        status = context(mrkdwn(f"{_status(answer)} {escape(answer.remark)}".strip()))
        question, words, details = _body(answer)
        details["elements"] += status["elements"]
        blocks += [question, words, details, _buttons(answer)]
    return blocks
