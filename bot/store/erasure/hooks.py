"""What erasure works on, and the hooks of the stores that keep words outside their threads."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol

from sqlalchemy import Text, cast, delete, or_, update

from bot.store.backend.checkpoints import Persistence
from bot.store.tables import help_questions
from graphs.assistant.conversation import Conversation
from graphs.context import Context, Person, Place
from graphs.sources.channels.updates import delete_message, forget_author
from graphs.sources.team_answers import TeamAnswer, TeamAnswers, team_answers


class Stores(Protocol):
    """The opened stores. An `Engine` is one."""

    @property
    def context(self) -> Context: ...

    @property
    def persistence(self) -> Persistence: ...

    def context_for(self, asker: Person) -> Context: ...

    def conversation(self, thread: str, asker: Person, place: Place) -> Conversation: ...


@dataclass(frozen=True)
class Erased:
    """What must go: a message (`channel` and `ts`), a file, a thread or a person."""

    channel: str = ""
    ts: str = ""
    is_edit: bool = False  # the message still stands, less some of its words
    file: str = ""
    thread: str = ""
    is_expiry: bool = False  # the thread's state goes, but nobody asked to forget its words
    person: str = ""


Hook = Callable[[Context, Erased], Awaitable[None]]


async def _erase_in_indexed_channels(context: Context, erased: Erased) -> None:
    """Erase a person or a deleted message. An edit is left to its listener, with the new words."""
    if erased.person:
        await forget_author(erased.person, context)
    elif erased.ts and not erased.is_edit:
        await delete_message(erased.channel, erased.ts, context)


_BLANK = {"question": "", "answer": "", "remark": "", "proposer": "", "messages": {}, "pages": []}


async def _erase_in_help_desk(context: Context, erased: Erased) -> None:
    """Empty each team answer that rests on what goes. Its row stays until its cards are closed."""
    store = TeamAnswers(context.database)
    # An answer that changed meanwhile is found again.
    while answers := [a for a in await _resting_on(store, erased) if a.state != "erased"]:
        for answer in answers:
            await store.change(answer, state="erased", **_BLANK)
            await context.library.answers.publish(answer)
    if erased.ts:
        await _erase_help_question(context, erased)
    elif erased.person:
        await _unname_owner(context, erased.person)


async def _resting_on(store: TeamAnswers, erased: Erased) -> list[TeamAnswer]:
    columns, messages = team_answers.c, cast(team_answers.c.messages, Text)
    if erased.ts:
        here = columns.origin.contains(f":{erased.channel}:")
        return await store.where(here, messages.contains(f'"{erased.ts}"'))
    if erased.person:
        wrote = messages.contains(f'"{erased.person}"', autoescape=True)
        return await store.where(or_(columns.proposer == erased.person, wrote))
    if erased.thread and not erased.is_expiry:
        return await store.where(columns.origin == erased.thread)
    return []


async def _erase_help_question(context: Context, erased: Erased) -> None:
    this = help_questions.c.thread.endswith(f":{erased.channel}:{erased.ts}")
    async with context.database.begin() as connection:
        if erased.is_edit:
            await connection.execute(update(help_questions).where(this).values(summary=""))
        else:
            await connection.execute(delete(help_questions).where(this))


async def _unname_owner(context: Context, person: str) -> None:
    answers, questions = team_answers.c, help_questions.c
    unowned = {"owner": "", "owner_name": "someone", "version": answers.version + 1}
    async with context.database.begin() as connection:
        for statement in (
            update(team_answers).where(answers.owner == person).values(unowned),
            update(team_answers).where(answers.decided_by == person).values(decided_by=""),
            update(help_questions).where(questions.owner == person).values(owner=""),
        ):
            await connection.execute(statement)


ON_ERASE: list[Hook] = [_erase_in_indexed_channels, _erase_in_help_desk]
"""Add a hook here for a store that keeps people's words outside their threads.

A hook runs before Slack's event is acked, so it must be quick. If it raises, it is called again.
"""


async def run_hooks(context: Context, erased: Erased) -> None:
    for hook in ON_ERASE:
        await hook(context, erased)
