"""What becomes of an answer when the page that it quoted changes."""

import asyncio
import re
import time

import pytest
from sqlalchemy import select, update

from bot.sandbox.reading import buttons_of, text_of
from bot.store.erasure.forget import expire, forget_person
from bot.store.tables import citations, threads, turns
from bot.turns.helpdesk import rechecks
from graphs.events import Answer, Claim, Quote
from graphs.helpdesk.recheck import doubts_about
from tests.bot.turns.helpdesk.desk import (
    MEALS,
    NEW,
    OLD,
    answer_to,
    approve,
    calls,
    clerk,
    correct,
)
from tests.bot.worker import Worker
from tests.graphs.check.script import finding, findings, sources_in, statements_in
from tests.servers.model import Hold

NOTE = "I found that this no longer holds"


def careful(request):
    """Judges a statement by the first amount of euros in the sources."""
    if request.schema != "Judgements":
        return clerk(request)
    sources = sources_in(request).items()
    amounts = [(n, found[0]) for n, text in sources if (found := re.search(r"\d+ euros", text))]
    return findings(
        *(
            finding(n, "supported" if amounts[0][1] in text else "contradicted", *amounts[0])
            if amounts
            else finding(n, "not_found")
            for n, text in statements_in(request).items()
        )
    )


@pytest.fixture
def page(tmp_path):
    return tmp_path / "handbook" / "travel.md"


def write(page, words):
    page.write_text(f"# Travel policy\n\n{words}\n")


async def minute(desk, later=0):
    """Sync, let the minute's work run, and return the model calls that it made."""
    await desk.idle()
    desk.model.respond, before = careful, len(desk.model.requests)
    await desk.bot.engine.context.library.documents.sync("documents")
    await rechecks.start_rechecks(desk.bot, time.time() + later)
    await desk.idle()
    return calls(desk)[before:]


async def rows(desk, query):
    async with desk.bot.database.connect() as connection:
        return (await connection.execute(query)).all()


async def test_a_changed_figure_is_noted_and_told_once(desk_with, storage, page):
    desk = await desk_with(**storage)
    answer = await answer_to(desk, MEALS)
    assert await minute(desk) == []
    write(page, NEW)
    await desk.bot.engine.context.library.documents.sync("documents")
    desk.model.respond = careful
    await asyncio.gather(*(rechecks.start_rechecks(desk.bot, time.time()) for _ in range(2)))
    told = text_of(await desk.reply_to(answer))
    assert "<@UBOB>" in told
    assert f"Travel policy now says:\n{NEW}" in told
    noted = await desk.shows(answer, NOTE)
    assert re.search(rf"On \d+ \w+ 20\d\d, {NOTE}", text_of(noted))
    assert buttons_of(noted) == buttons_of(answer)

    write(page, NEW.replace("55", "60"))
    assert await minute(desk, later=7200) == []
    assert len(desk.replies(answer)) == 1
    assert "55 euros" not in str(await rows(desk, select(turns)))
    await desk.slack.click(noted, "That solved it", "UBOB")
    assert NOTE in text_of(await desk.shows(answer, "marked this as solved"))


async def test_other_edits_rewordings_and_moves_say_nothing_and_are_followed(desk, page):
    answer = await desk.dm(MEALS)
    write(page, f"{OLD} Keep your receipts.")
    assert await minute(desk) == []
    page = page.rename(page.with_name("trips.md"))
    assert await minute(desk) == []
    write(page, "When away, you may spend 40 euros on each day's meals.")
    assert await minute(desk) == ["Judgements"]
    page.unlink()
    write(page := page.with_name("meals.md"), "On trips, the allowance for a meal is 40 euros.")
    assert await minute(desk) == ["Judgements"]
    assert not desk.replies(answer)

    write(page, NEW)
    await minute(desk)
    assert NEW in text_of(await desk.reply_to(answer))


async def test_an_old_copy_does_not_outweigh_the_page_that_changed(desk, page):
    answer = await answer_to(desk, MEALS)
    write(page.with_name("archive.md"), OLD)
    write(page, NEW)
    await minute(desk)
    assert NEW in text_of(await desk.reply_to(answer))


async def test_a_failed_sync_says_nothing_but_a_removal_does(desk, page):
    answer = await answer_to(desk, MEALS)
    away = page.parent.rename(page.parent.with_name("away"))
    assert await minute(desk) == []
    away.rename(page.parent)
    page.write_bytes(b"\0\1\2" * 100)
    assert await minute(desk) == []
    assert not desk.replies(answer)
    page.unlink()
    await minute(desk)
    assert "no longer in Travel policy" in text_of(await desk.reply_to(answer))


async def test_a_team_answer_that_overrides_the_page_counts_and_so_does_its_end(desk):
    desk.model.respond = careful  # the bot's own minute may come first
    earlier = await desk.dm(MEALS, user="UCAROL")
    await correct(desk, await answer_to(desk, MEALS))
    await approve(desk)
    later = await answer_to(desk, MEALS)
    await minute(desk)
    told = text_of(await desk.reply_to(earlier))
    assert "approved by Alice" in told
    assert NEW in told
    assert not desk.replies(later)

    (approved,) = await desk.bot.team_answers.where()
    retired = await desk.bot.team_answers.change(approved, state="retired")
    await desk.bot.engine.context.library.answers.publish(retired)
    await minute(desk)
    assert OLD in text_of(await desk.reply_to(later))


@pytest.mark.parametrize("change", ["guest", "audience"])
async def test_access_is_decided_again_before_the_judge(desk, page, change):
    answer = await answer_to(desk, MEALS)
    await desk.idle()
    if change == "guest":
        desk.slack.workspace.user("UCAROL")["is_restricted"] = True
        await desk.restart()
    else:
        desk.slack.add_channel("CSECRET", members=("UALICE",), private=True)
        await desk.restart(docs_audience="CSECRET")
    write(page, NEW)
    assert await minute(desk) == []
    assert not desk.replies(answer)
    assert not await desk.bot.citations.due()


async def test_with_no_judge_it_says_only_that_the_words_changed(desk_with, page):
    desk = await desk_with(llm_provider="none")
    answer = await desk.dm(MEALS)
    page.unlink()
    write(page := page.with_name("meals.md"), f"{OLD} Food receipts are not needed. Have fun.")
    await minute(desk)
    assert not desk.replies(answer)
    write(page, NEW)
    await minute(desk)
    told = text_of(await desk.reply_to(answer))
    assert "The words that I quoted from Travel policy have changed." in told
    assert "55 euros" not in told
    await desk.shows(answer, "the source changed")


async def test_the_switch_the_cap_and_the_thirty_days(desk_with, page):
    desk = await desk_with(recheck_answers=False)
    answers = [await answer_to(desk, MEALS) for _ in range(3)]
    async with desk.bot.database.begin() as connection:
        last = citations.c.thread.endswith(answers[2]["thread_ts"])
        await connection.execute(
            update(citations).where(last).values(asked_at=time.time() - 31 * 86_400)
        )
    write(page, NEW)
    assert await minute(desk) == []
    await desk.restart(recheck_answers=True, daily_rechecks=1)
    await minute(desk)
    await minute(desk)
    assert [len(desk.replies(each)) for each in answers] == [0, 1, 0]
    await desk.restart(daily_rechecks=5)
    await minute(desk)
    assert [len(desk.replies(each)) for each in answers] == [1, 1, 0]


async def test_a_judge_that_fails_says_nothing_and_is_asked_again_later(desk, page):
    answer = await answer_to(desk, MEALS)
    write(page, NEW)
    await desk.bot.engine.context.library.documents.sync("documents")
    desk.model.respond = lambda request: findings(finding(1, "contradicted", 1, "made up words"))
    await rechecks.start_rechecks(desk.bot, time.time())
    await desk.idle()
    assert not desk.replies(answer)
    await minute(desk, later=rechecks.RETRY_SECONDS)
    assert len(desk.replies(answer)) == 1


@pytest.mark.parametrize("step", ["recheck", "redraw_answer", "amend"])
async def test_a_recheck_that_is_cut_off_goes_on_and_tells_once(desk, page, monkeypatch, step):
    answer, reached = await answer_to(desk, MEALS), asyncio.Event()
    amend = desk.bot.citations.amend

    async def hang(*_):
        reached.set()
        await asyncio.Future()

    async def hang_once_told(_, *given):
        await (hang() if desk.replies(answer) else amend(*given))

    write(page, NEW)
    await desk.bot.engine.context.library.documents.sync("documents")
    desk.model.respond = careful
    with monkeypatch.context() as patch:
        if step == "amend":
            patch.setattr(type(desk.bot.citations), step, hang_once_told)
        else:
            patch.setattr(rechecks, step, hang)
        await rechecks.start_rechecks(desk.bot, time.time())
        await asyncio.wait_for(reached.wait(), 10)
        await desk.stop()
    await desk.start()
    await minute(desk)
    assert len(desk.replies(answer)) == 1
    assert text_of(await desk.shows(answer, NOTE)).count(NOTE) == 1


@pytest.mark.parametrize("how", ["delete", "forget", "expire"])
async def test_erasure_and_retention_cover_it(desk, page, how):
    asked = await desk.say(MEALS, user="UBOB", channel="DBOB")
    await desk.reply_to(asked)
    write(page, NEW)
    await minute(desk)
    assert await rows(desk, select(citations))
    if how == "delete":
        await desk.slack.delete(asked)
        await desk.idle()
    elif how == "forget":
        await forget_person(desk.bot.engine, "UBOB")
    else:  # a recheck does not count as use
        async with desk.bot.database.begin() as connection:
            await connection.execute(update(threads).values(updated_at=0))
            await connection.execute(update(turns).filter_by(kind="ask").values(created_at=0))
        await expire(desk.bot.engine, 1)
    assert not await rows(desk, select(citations))
    assert "euros" not in str(await rows(desk, select(turns)))


@pytest.mark.parametrize(
    ("section", "now", "is_doubted"),
    [
        ("Spain", "Book early.  Lunch is 40\neuros. Dinner is 90 euros.", False),
        ("Iberia", "Lunch is 40 euros.", False),
        ("Spain", "Lunch is 140 euros.", True),
        ("Spain", "Lunch is 40 euros only for managers.", True),
        ("Spain", "~~Book early. Lunch is 40 euros. Keep receipts.~~", True),
    ],
)
async def test_whole_sentences_are_compared_in_their_own_section(
    desk, page, section, now, is_doubted
):
    library, other = desk.bot.engine.context.library, "## Italy\n\nLunch is 40 euros. Tip well."
    write(page, f"## Spain\n\nLunch is 40 euros. Keep receipts.\n\n{other}")
    (old, *_) = await library.document("doc:travel.md")
    start = old["text"].index("40 euros")
    quote = Quote(passage=0, start=start, end=start + len("40 euros"))
    claim = Claim(sentence="It is 40 euros.", passages=[old], quotes=[quote], verdict="supported")
    write(page, f"## {section}\n\n{now}\n\n{other}")
    doubts = await doubts_about(Answer(text="", claims=[claim]), [], library, None)
    assert bool(doubts) == is_doubted


@pytest.mark.slow
async def test_a_recheck_survives_a_kill(desk_with, storage, page, tmp_path):
    desk = await desk_with(**storage)
    answer, hold = await answer_to(desk, MEALS), Hold()
    write(page, NEW)
    await desk.idle()
    await desk.bot.engine.context.library.documents.sync("documents")
    desk.model.respond = lambda request: hold
    await rechecks.start_rechecks(desk.bot, time.time())
    await hold.reached.wait()
    await desk.stop()
    hold = Hold()
    async with Worker(desk.settings, tmp_path / "log") as worker:
        await asyncio.wait_for(hold.reached.wait(), 40)
        await worker.kill()
        desk.model.respond = careful
        await worker.start()
        assert NEW in text_of(await desk.reply_to(answer, 40))
        await desk.shows(answer, NOTE)
    assert len(desk.replies(answer)) == 1
