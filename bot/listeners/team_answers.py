"""Proposing team answers by 👎, shortcut or form, and deciding on them on cards and on Home."""

import re
import time
from hashlib import blake2s
from typing import Any

from slack_bolt.async_app import AsyncApp

from bot.domain.kinds import Ask
from bot.domain.mrkdwn import plain_text
from bot.domain.thread import Thread
from bot.listeners.home import refresh_home
from bot.listeners.interaction import Ack, Interaction, InvalidForm, Json
from bot.services import Bot
from bot.slack.message_text import wire_text
from bot.turns.helpdesk.answers import settle_later
from bot.turns.helpdesk.owners import Reviewer
from bot.turns.lineage import lineage
from bot.views.blocks import View, notice
from bot.views.helpdesk import team_answers as views
from bot.views.pause import reject_form
from graphs.errors import Failure
from graphs.sources.team_answers import Route, TeamAnswer

SENT = "Thank you. An owner sees it next, and I will tell you what they decide."
NOTED = "Thank you. If that says what is right, I will ask an owner to approve it."
NOBODY = "Nobody here can approve answers. Whoever runs me can set HELP_CHANNELS or APPROVERS."
NOT_YOURS = "Only an owner or an approver who may read where it came from can decide this."
CHANGED = "That has already been decided or changed. Home shows how it stands."
# The states of a message's last proposal after which it may be proposed again.
AFRESH_AFTER = {
    "reply": ("dropped", "erased"),
    "shortcut": ("dropped", "erased", "rejected", "replaced", "retired"),
}


def register(app: AsyncApp, bot: Bot) -> None:
    _register_proposals(app, bot)
    _register_decisions(app, bot)


def _register_proposals(app: AsyncApp, bot: Bot) -> None:
    @app.shortcut("save_answer")
    async def on_save(ack: Ack, body: Json) -> None:
        request, message = Interaction(bot, body), body["message"]
        ts = message.get("thread_ts") or message["ts"]
        thread = Thread(team=bot.me.team, channel=request.channel, ts=ts)
        if not bot.settings.reviewers:
            raise Failure(NOBODY)
        if not (words := plain_text(wire_text(message)).strip()):
            raise Failure("That message has no text to save.")
        if not thread.place.direct:
            is_new = await propose_message(bot, thread, message, request.user, "shortcut")
            request.tell(
                SENT if is_new else "That message is already saved, or waits for approval."
            )
        elif message.get("user") == request.user or bot.me.wrote(message):
            request.show(views.proposal_form(f"{thread.id} {message['ts']}", answer=words))
        else:
            raise Failure("Only its author can send a message from a DM.")
        await ack()

    @app.action("answer.write")
    async def on_write(ack: Ack, body: Json) -> None:
        click = Interaction(bot, body)
        question = await bot.help_questions.get(click.thread)
        click.show(views.proposal_form(click.thread.id, question.summary if question else ""))
        await ack()

    @app.view(re.compile(r"^answer\.(vote|propose)$"))
    async def on_proposal(ack: Ack, body: Json) -> None:
        form = Interaction(bot, body)
        words = _words_in(form)
        route: Route = "form"
        if "question" not in words:  # the form that follows a 👎 in a channel
            await bot.usage.vote(form.about, form.user, helpful=False, reason=words["answer"])
            route, words["question"] = "vote", await _question_of(bot, form.about)
        ts = form.about.partition(" ")[2]
        proposal = TeamAnswer(
            id=_id_of(body["view"]["id"]),
            route=route,
            origin=form.thread.id,
            proposer=form.user,
            messages={ts: form.user} if ts else {},
            question=words["question"],
            answer=words["answer"],
        )
        await _propose(bot, proposal)
        await ack(response_action="update", view=notice(NOTED if route == "vote" else SENT))


def _register_decisions(app: AsyncApp, bot: Bot) -> None:
    @app.action(re.compile(r"^answer\.(approve|retire)$"))
    async def on_decision(ack: Ack, body: Json) -> None:
        click = Interaction(bot, body)
        if click.action == "answer.approve":
            await _approve(click)
        else:
            await _decide(click, await _under_review(click), state="retired", remark="")
        if body.get("view", {}).get("type") == "modal":
            click.show(_listing(click, 0))
        await ack()

    @app.action(re.compile(r"^answer\.(edit|reject|list)"))
    async def on_open(ack: Ack, body: Json) -> None:
        click = Interaction(bot, body)
        is_list = click.action.startswith("answer.list")
        click.show(_listing(click, click.page) if is_list else _form(click))
        await ack()

    @app.view("answer.edit")
    async def on_edit(ack: Ack, body: Json) -> None:
        form = Interaction(bot, body)
        await _approve(form, **_words_in(form))
        await ack()

    @app.view("answer.reject")
    async def on_reject(ack: Ack, body: Json) -> None:
        form = Interaction(bot, body)
        await _decide(
            form, await _under_review(form), state="rejected", remark=form.typed("reason")[:500]
        )
        await ack()


async def ask_what_is_right(click: Interaction) -> View:
    """Return the form that follows a 👎. In a DM it shows all that would be sent."""
    if click.thread.place.direct:
        return views.proposal_form(click.about, await _question_of(click.bot, click.about))
    return views.correction_form(click.about)


async def propose_message(bot: Bot, thread: Thread, message: Json, by: str, route: Route) -> bool:
    """Propose a channel's message as an answer. Return False if it has been already."""
    proposal = TeamAnswer(
        id=_id_of(f"{thread.channel}/{message['ts']}"),
        route=route,
        origin=thread.id,
        proposer=by,
        messages={message["ts"]: message.get("user", "")},
        answer=wire_text(message),
    )
    earlier = await bot.team_answers.get(proposal.id)
    # A reply's event may come twice, so only an edit of it is a new proposal.
    is_fresh = route == "shortcut" or "edited" in message
    while is_fresh and earlier and earlier.state in AFRESH_AFTER[route]:
        proposal = proposal.model_copy(update={"id": _id_of(earlier.id)})
        earlier = await bot.team_answers.get(proposal.id)
    return await _propose(bot, proposal)


async def _propose(bot: Bot, proposal: TeamAnswer) -> bool:
    """Store a proposal, to be drafted and sent for approval. Return False if it is not new."""
    if is_new := await bot.team_answers.add(proposal):
        await settle_later(bot, proposal)
    return is_new


def _id_of(source: str) -> str:
    """Return a proposal's id, which is the same for an event or form that comes twice."""
    return blake2s(source.encode(), digest_size=6).hexdigest()


async def _question_of(bot: Bot, turn: str) -> str:
    """Return the question that a turn answered, as it was typed."""
    record = await bot.ledger.get(turn)
    request = (await lineage(bot.ledger, record))[-1].turn if record else None
    return plain_text(request.text) if isinstance(request, Ask) else ""


def _words_in(form: Interaction) -> dict[str, str]:
    """Return what was typed in each field. Raises `InvalidForm` if any is empty."""
    words = {name: form.typed(name) for name in form.entered}
    if errors := {name: "Write something here." for name, text in words.items() if not text}:
        raise InvalidForm(errors)
    return words


async def _under_review(request: Interaction) -> TeamAnswer:
    """Return the answer that a button or form is about, if it is as shown and theirs to decide."""
    id, _, version = request.about.partition("/")
    if (answer := await request.bot.team_answers.get(id)) is None or str(answer.version) != version:
        raise Failure(CHANGED)
    if not await Reviewer(request.bot, request.user).may_review(answer):
        raise Failure(NOT_YOURS)
    return answer


async def _approve(request: Interaction, **edits: str) -> None:
    answer = await _under_review(request)
    await _decide(
        request,
        answer,
        state="approved",
        remark="",
        owner=request.user,
        owner_name=(await request.bot.people.get(request.user)).name,
        approved_at=time.time(),
        is_compared=answer.state == "pending" and not edits,
        **edits,
    )


async def _decide(request: Interaction, answer: TeamAnswer, /, **values: Any) -> None:
    """Store a decision. Raises `Failure` if someone else has changed the answer meanwhile."""
    bot = request.bot
    if not (decided := await bot.team_answers.change(answer, decided_by=request.user, **values)):
        raise Failure(CHANGED)
    await settle_later(bot, decided)
    refresh_home(bot, request.user)


async def _form(click: Interaction) -> View:
    answer = await _under_review(click)
    is_edit = click.action == "answer.edit"
    return views.edit_form(answer) if is_edit else reject_form(click.about, "answer")


async def _listing(click: Interaction, page: int) -> View:
    return views.listing(await Reviewer(click.bot, click.user).answers(), page)
