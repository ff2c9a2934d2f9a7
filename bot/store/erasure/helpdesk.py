"""Erasing from the help desk's tables, which keep people's words outside their threads."""

from sqlalchemy import Text, cast, delete, or_, update

from bot.store.erasure.hooks import Erased
from bot.store.tables import help_questions
from graphs.context import Context
from graphs.sources.team_answers import TeamAnswer, TeamAnswers, team_answers

_BLANK = {"question": "", "answer": "", "remark": "", "proposer": "", "messages": {}, "pages": []}


async def erase_from_help_desk(context: Context, erased: Erased) -> None:
    """Empty each team answer that rests on what goes. Its row stays until its cards are closed."""
    store = TeamAnswers(context.database)
    # An answer that changed meanwhile is found again.
    while answers := [a for a in await _resting_on(store, erased) if a.state != "erased"]:
        for answer in answers:
            await store.change(answer, state="erased", **_BLANK)
            await context.library.answers.publish(answer)
    if erased.ts or erased.person:
        await _unname(context, erased)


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


async def _unname(context: Context, erased: Erased) -> None:
    answers, questions, person = team_answers.c, help_questions.c, erased.person
    async with context.database.begin() as connection:
        if erased.ts:
            this = questions.thread.endswith(f":{erased.channel}:{erased.ts}")
            gone = update(help_questions).values(summary="") if erased.is_edit else None
            await connection.execute((delete(help_questions) if gone is None else gone).where(this))
            return
        unowned = {"owner": "", "owner_name": "someone", "version": answers.version + 1}
        for statement in (
            update(team_answers).where(answers.owner == person).values(unowned),
            update(team_answers).where(answers.decided_by == person).values(decided_by=""),
            update(help_questions).where(questions.owner == person).values(owner=""),
        ):
            await connection.execute(statement)
