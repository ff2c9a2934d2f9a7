"""From a person's words to a draft with its audience and the pages that it bears on."""

import logging
from contextlib import suppress

from bot.domain.thread import Thread
from bot.services import Bot
from bot.slack.api import SlackRefused
from bot.slack.channels import rules
from bot.slack.channels.access import Access
from bot.slack.permalinks import Permalink
from bot.turns.helpdesk.owners import reviewers_of
from bot.turns.helpdesk.transcript import Utterance, read_thread, words_of
from bot.turns.run import Run
from graphs.context import Context, Person
from graphs.evidence import EVERYONE, MEMBERS, PUBLIC, Passage
from graphs.helpdesk import drafts
from graphs.models import ModelError
from graphs.models.usage import metered
from graphs.sources.audiences import audience_of
from graphs.sources.channels.reads import channels_read
from graphs.sources.index.scope import SCHEME
from graphs.sources.team_answers import (
    MAX_ANSWER_CHARS,
    MAX_QUESTION_CHARS,
    RelatedPage,
    TeamAnswer,
)
from graphs.text.phrases import clipped, shorten

log = logging.getLogger(__name__)

MOST_TURNS = 200
NO_REVIEWER = (
    "I could not pass your answer on, because no owner or approver may read the conversation that "
    "it came from. Invite me and one of them there, or post it in a help channel."
)
NOT_AN_ANSWER = "I found no answer to save in that message. Choose the reply that gives the answer."


async def draft_proposal(run: Run, proposal: TeamAnswer) -> dict[str, object]:
    """Return the changes that make a proposal `pending`, or else `dropped`."""
    bot, thread = run.bot, Thread.parse(proposal.origin)
    if proposal.route == "reply":
        question = await bot.help_questions.get(thread)
        if not (question and question.needs_a_person):
            return _dropped()
    await run.require_allowance()
    context = bot.engine.context_for(await bot.people.get(proposal.proposer), thread.place)
    answer = proposal if proposal.route == "form" else await _worded(run, proposal, context)
    if answer is None:
        return _dropped(NOT_AN_ANSWER if proposal.route == "shortcut" else "")
    cited = await _cited_in(bot, thread)
    placed = {"audience": await _audience(bot, answer, cited), "url": _address(bot, answer)}
    answer = answer.model_copy(update=placed)
    answer = answer.model_copy(update={"pages": await compare_with_pages(run, answer, cited)})
    if not await reviewers_of(bot, answer):
        return _dropped(NO_REVIEWER)
    kept = ("question", "answer", "messages", "pages", *placed)
    changes = {name: getattr(answer, name) for name in kept}
    return changes | {"state": "pending", "is_compared": True}


async def compare_with_pages(
    run: Run, answer: TeamAnswer, cited: list[Passage]
) -> list[RelatedPage]:
    """Return the pages behind an answer. If the model fails, they are those that it had."""
    context = run.bot.engine.context_for(Person(answer.proposer))
    try:
        return await metered(drafts.pages_behind(answer, cited, context), run.meter)
    except ModelError as error:
        log.warning("a team answer was not compared with the sources: %s", error)
        return await drafts.renewed(answer.pages, context)


def _dropped(remark: str = "") -> dict[str, object]:
    return {"state": "dropped", "question": "", "answer": "", "remark": remark}


async def _worded(run: Run, proposal: TeamAnswer, context: Context) -> TeamAnswer | None:
    """Return the proposal as a question and answer, or None if it holds no answer.

    With no model, the words are kept as they are.
    """
    bot, ts = run.bot, next(iter(proposal.messages), "")
    said = await words_of(bot, proposal.answer) if ts else proposal.answer
    lines: list[Utterance] = []
    with suppress(SlackRefused):  # a shortcut works where the bot is no member
        lines = await read_thread(bot, Thread.parse(proposal.origin), ts)
    if not (ts and lines and lines[-1].ts == ts):
        correction = f"a correction of Footnote's answer to “{proposal.question}”"
        speaker = "A colleague" if ts else correction
        lines.append(Utterance(ts, proposal.messages.get(ts, ""), speaker, said))

    draft = await metered(drafts.draft(list(map(str, lines)), len(lines) - 1, context), run.meter)
    if draft and not (draft.has_answer and draft.question.strip() and draft.answer.strip()):
        return None
    question = draft.question if draft else proposal.question or lines[0].text
    used = [line for n, line in enumerate(lines, 1) if draft and n in draft.messages and line.user]
    words = {
        "question": clipped(question, MAX_QUESTION_CHARS),
        "answer": shorten(draft.answer.strip() if draft else said, MAX_ANSWER_CHARS),
        "messages": proposal.messages | {line.ts: line.user for line in used if line.ts},
    }
    return proposal.model_copy(update=words)


async def _cited_in(bot: Bot, thread: Thread) -> list[Passage]:
    endings = (record.ending for record in await bot.ledger.latest_in(thread, MOST_TURNS))
    answers = filter(None, (ending.answer or ending.referral for ending in endings if ending))
    return [passage for one in answers for claim in one.claims for passage in claim.passages]


async def _audience(bot: Bot, answer: TeamAnswer, cited: list[Passage]) -> str:
    """Return who may see both the place and all that Footnote drew on there."""
    thread = Thread.parse(answer.origin)
    access = Access(bot.workspace, thread, answer.proposer)
    is_open = thread.place.direct or (  # from a DM, its author has sent it
        rules.is_public(await access.info(thread.channel)) and await access.allows(MEMBERS)
    )
    parts = {MEMBERS if is_open else thread.channel, *await channels_read(bot.database, thread.id)}
    parts.update(part for each in cited for part in audience_of(each, bot.settings).split("+"))
    return "+".join(sorted(parts - {PUBLIC, EVERYONE}))


def _address(bot: Bot, answer: TeamAnswer) -> str:
    """Return the answer's address: a link to its message, unless that is in a DM."""
    thread = Thread.parse(answer.origin)
    if thread.place.direct:
        return f"{SCHEME}answers/{answer.id}"
    link = Permalink(thread.channel, next(iter(answer.messages), thread.ts), thread.ts)
    return f"{link.at(bot.me.url)}&answer={answer.id}"
