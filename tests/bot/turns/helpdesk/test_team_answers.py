"""From a correction to an approved answer, and what becomes of that."""

import asyncio
import re
import shutil
import time

import pytest

from bot.sandbox.reading import buttons_of, text_of
from bot.settings import Settings
from bot.store.erasure.forget import expire, forget_person, forget_thread
from bot.store.move_to_postgres import move_to_postgres
from bot.store.tables import votes
from bot.turns.helpdesk import answers
from graphs.sources.team_answers import TeamAnswer
from tests.bot.slack.channels.company import add_people
from tests.bot.store.erasure.test_rewind import holders
from tests.bot.turns.helpdesk.desk import (
    HELP,
    MEALS,
    NEW,
    OLD,
    PARK,
    PARKING,
    answer_to,
    approve,
    card_for,
    clerk,
    correct,
    dm_with,
    dms,
    post,
)
from tests.bot.worker import Worker
from tests.servers.model import Call, Hold


async def states(desk):
    await desk.idle()
    return [each.state for each in reversed(await desk.bot.team_answers.where())]


async def found(desk, query=MEALS):
    """What the operator's search returns."""
    return [p["text"] for p in (await desk.bot.engine.context.library.search(query)).passages]


async def reasons(desk):
    async with desk.bot.database.connect() as connection:
        return [row.reason for row in await connection.execute(votes.select())]


async def save(desk, text=NEW, channel=HELP):
    message = await desk.say(text, user="UBOB", channel=channel, deliver=False)
    await desk.slack.shortcut("save_answer", message, "UBOB")
    return message


async def retire(desk):
    homes = desk.slack.workspace.homes
    await desk.slack.open_home()
    await desk.slack.until(lambda: "Retire" in buttons_of(homes.get("UALICE", {})))
    await desk.slack.click(homes["UALICE"], "Retire")
    assert (await states(desk))[-1] == "retired"


async def test_one_correction_reaches_everyone_who_may_see_it(desk_with, storage):
    desk = await desk_with(help_channels=f"{HELP}:UALICE,{HELP}:UCAROL", **storage)
    add_people(desk.slack)
    await correct(desk, wrong := await answer_to(desk, MEALS))
    card = await card_for(desk)
    assert NEW in text_of(card)
    assert "It overrides Travel policy" in text_of(card)
    assert "40 euros" in text_of(await answer_to(desk, MEALS))  # nothing is learned yet

    await desk.slack.click(card, "Approve", "UBOB")
    assert await states(desk) == ["pending"]
    second = await card_for(desk, "UCAROL")
    await asyncio.gather(*(desk.slack.click(card, "Approve") for _ in range(2)))
    await desk.slack.click(second, "Approve")
    await desk.whisper("already been decided", "UCAROL")
    for each in (card, second):
        assert not buttons_of(await desk.shows(each, "Approved by <@UALICE>"))
    await dm_with(desk, "Approved by <@UALICE>", "UBOB")
    assert (await states(desk), await reasons(desk)) == (["approved"], [NEW])

    reworded = "Are food receipts needed?"  # it shares no word with the team answer
    for answer in (
        await answer_to(desk, reworded, user="UCAROL"),
        await desk.dm(reworded, user="UCAROL"),
        await desk.ask(reworded, user="UALICE"),
        await desk.reply_to(await desk.research(f"quick {reworded}")),
    ):
        shown = text_of(answer)
        assert "55 euros" in shown
        assert "Team answer, approved by Alice on" in shown
        assert f"thread_ts={wrong['thread_ts']}" in shown
        assert "“Travel policy” disagrees with the team answer" in shown

    desk.model.requests.clear()
    assert "55 euros" not in text_of(await desk.dm(MEALS, user="UGUEST"))
    assert not any("55 euros" in request.text for request in desk.model.requests)


async def test_an_owners_reply_is_drafted_and_can_be_edited_rejected_and_retired(desk):
    line = await answer_to(desk, PARKING)
    await desk.say("Let me look", line, user="UALICE")
    await desk.say("I think visitors park in bay 3", line, user="UCAROL")
    await desk.say("Visitors park in bay 6.", line, user="UALICE")
    card = await card_for(desk)
    await desk.slack.submit(await desk.open(card, "Reject"), {"reason": "A slip"})
    await desk.shows(card, "Rejected by <@UALICE>: A slip")
    slip = await desk.say("Visitors park in bay 9.", line, user="UALICE")
    first = await card_for(desk)
    await desk.slack.edit(slip, "Visitors park in bay 8.")
    await desk.shows(first, "was erased")
    form = await desk.open(await card_for(desk), "Edit")
    assert (await desk.slack.submit(form, {"answer": " "}))["errors"]
    await desk.slack.submit(form, {"answer": PARK})
    assert await states(desk) == ["dropped", "rejected", "erased", "approved"]
    assert "bay 7" in text_of(await answer_to(desk, PARKING, user="UCAROL"))

    homes = desk.slack.workspace.homes
    await desk.slack.open_home("UBOB")
    await desk.slack.until(lambda: "UBOB" in homes and PARK in text_of(homes.get("UALICE", {})))
    assert PARK not in text_of(homes["UBOB"])
    await retire(desk)
    assert PARK not in await found(desk, PARKING)


async def test_a_page_that_is_opened_comes_with_its_correction(desk):
    await save(desk)
    await approve(desk)
    desk.model.script(Call("read_source", source="travel.md"))
    assert "55 euros" in text_of(await desk.dm("Open it", user="UCAROL"))


async def test_an_old_thread_gets_the_correction_and_loses_it_when_it_is_retired(desk):
    answer = await desk.dm(MEALS, user="UCAROL")
    await save(desk)
    await approve(desk)
    desk.model.script("Glad to help.")
    await desk.dm("Thanks!", answer, user="UCAROL")
    corrected = text_of(await desk.dm("And for two?", answer, user="UCAROL"))
    assert "55 euros" in corrected
    assert "answers." not in corrected
    await desk.slack.command("/footnote", "sources")
    await desk.whisper("*Team answers* · 1 for full members")

    await retire(desk)
    assert "40 euros" in text_of(await desk.dm("And for three?", answer, user="UCAROL"))


async def test_a_retired_answer_leaves_an_old_thread_with_no_other_source(desk_with):
    desk = await desk_with(docs_dir=None)
    await save(desk)
    await approve(desk)
    answer = await desk.dm(MEALS, user="UCAROL")
    assert "55 euros" in text_of(answer)
    await retire(desk)
    await desk.restart()
    later = text_of(await desk.dm("And for two?", answer, user="UCAROL"))
    assert "The team has withdrawn the answer that I cited." in later
    assert "55 euros" not in later


@pytest.mark.parametrize("way", ["search", "link"])
async def test_a_page_that_is_read_for_another_section_has_its_correction(desk_with, tmp_path, way):
    desk = await desk_with(start=False, docs_url="https://wiki.example")
    page = f"# Travel policy\n\n## Rail\n\nBook second class.\n\n## Meals\n\n{OLD}\n"
    (tmp_path / "handbook/travel.md").write_text(page)
    await desk.start()
    await save(desk)
    await approve(desk)
    desk.model.requests.clear()
    asked = "second class rail?" if way == "search" else "Sum up https://wiki.example/travel.md"
    await desk.reply_to(await desk.research(f"quick {asked}"))
    shown = [request.text for request in desk.model.requests if OLD in request.text]
    assert shown
    assert all(NEW in text for text in shown)


async def test_watches_and_check_this_have_it_after_a_restore_without_the_index(desk, tmp_path):
    await save(desk)
    await approve(desk)
    await desk.stop()
    shutil.rmtree(tmp_path / "data/index")
    await desk.start()
    watch = await desk.new_thread(desk.slack.command("/footnote", f"watch daily 9am {MEALS}"))
    assert "Team answer, approved" in text_of(await desk.reply_to(watch))

    await desk.slack.shortcut("check_this", await desk.say(OLD))
    await desk.idle()
    judged = [request for request in desk.model.requests if request.schema == "Judgements"][-1]
    assert OLD in judged.text.partition("<draft>")[2]
    assert "“Travel policy” disagrees, and this team answer overrides it." in judged.text


async def test_an_owner_pages_through_their_answers(desk):
    origin = f"{desk.slack.team_id}:{HELP}:1.000000"
    for number in range(16):
        fields = {"question": f"Is it {number}?", "answer": "Yes", "audience": "members"}
        stored = {"state": "pending", "settled": 1, "route": "form", "proposer": "UBOB"}
        await desk.bot.team_answers.add(
            TeamAnswer(id=str(number), origin=origin, **fields | stored)
        )
    await desk.slack.open_home()
    home = await desk.slack.until(lambda: desk.slack.workspace.homes.get("UALICE"))
    last = await desk.open(await desk.open(home, "See all 16"), "Next")
    assert "Is it 0?" in text_of(last)
    await desk.open(last, "Approve")
    assert (await states(desk)).count("approved") == 1


async def test_a_dm_shows_only_what_its_author_sends(desk):
    answer = await desk.dm(f"I am off to a clinic. {MEALS}", user="UBOB")
    form = await desk.open(answer, "👎", "UBOB")
    assert (await states(desk), dms(desk)) == ([], [])
    await desk.slack.submit(form, {"question": MEALS, "answer": NEW})
    card = await card_for(desk)
    assert "clinic" not in str(card)
    assert "DBOB" not in str(card)
    assert await reasons(desk) == [None]


async def test_a_private_channels_answer_stays_with_its_members(desk):
    add_people(desk.slack)
    desk.slack.add_channel("CHIDDEN", private=True, members=("UBOB",))
    await save(desk, channel="CHIDDEN")
    await dm_with(desk, "no owner or approver may read", "UBOB")

    desk.slack.add_channel("CTEAM", private=True)
    await correct(desk, await desk.ask(MEALS, channel="CTEAM"))
    await approve(desk)
    desk.slack.workspace.channel("CTEAM").members.append("UGUEST")
    assert "55 euros" in text_of(await desk.dm(MEALS, user="UBOB"))
    assert "40 euros" in text_of(await desk.dm(MEALS, user="UCAROL"))
    assert "40 euros" in text_of(await answer_to(desk, MEALS))
    assert "55 euros" not in text_of(await desk.dm(MEALS, user="UGUEST"))  # it drew on the handbook


async def test_a_newer_answer_replaces_the_one_that_it_contradicts(desk):
    message = await save(desk)
    await desk.slack.shortcut("save_answer", message, "UCAROL")
    await desk.whisper("already saved", "UCAROL")
    await approve(desk)
    await desk.slack.until(lambda: not any(map(buttons_of, dms(desk))))
    await save(desk, NEW.replace("55", "60"))
    await approve(desk)
    assert await states(desk) == ["replaced", "approved"]
    assert [re.findall(r"\d+", text)[0] for text in await found(desk)] == ["60", "40"]


async def test_the_owner_is_asked_once_when_a_page_changes_and_after_six_months(desk, tmp_path):
    await save(desk)
    await approve(desk)
    await answers.look_after_answers(desk.bot, time.time())
    (tmp_path / "handbook/travel.md").write_text(f"# Travel policy\n\n{NEW}\n")
    await desk.bot.engine.context.library.documents.sync("documents")
    for later, why in ((0, "“Travel policy” has changed"), (200 * 86_400, "six months")):
        for _ in range(2):
            await answers.look_after_answers(desk.bot, time.time() + later)
            await desk.idle()
        (card,) = [message for message in dms(desk) if "still hold?" in text_of(message)]
        assert why in text_of(card)
        await desk.slack.click(card, "It still holds")
        await desk.shows(card, "Approved by")
        await desk.idle()
    assert (await found(desk))[0] == NEW  # the page no longer disagrees
    assert len(dms(desk)) == 3


@pytest.mark.parametrize("how", ["delete", "edit", "person", "thread"])
async def test_an_answer_is_erased_with_the_words_behind_it(desk, how):
    message = await save(desk)
    await approve(desk)
    engine = desk.bot.engine
    await {
        "delete": lambda: desk.slack.delete(message),
        "edit": lambda: desk.slack.edit(message, "Never mind."),
        "person": lambda: forget_person(engine, "UBOB"),
        "thread": lambda: forget_thread(engine, f"{desk.slack.team_id}:{HELP}:{message['ts']}"),
    }[how]()
    assert "55 euros" not in str(await found(desk))
    (erased,) = await desk.bot.team_answers.where()
    assert (erased.state, erased.answer, erased.question) == ("erased", "", "")
    (status,) = await engine.context.library.documents.statuses(["answers.members"])
    assert status.documents == 0
    await answers.look_after_answers(desk.bot, time.time())
    await dm_with(desk, "I erased a team answer")
    await desk.slack.until(lambda: "55 euros" not in str(dms(desk)))


async def test_an_erased_answer_leaves_the_threads_that_were_shown_it(desk_with, storage):
    desk = await desk_with(**storage)
    called = await answer_to(desk, PARKING)
    reply = await desk.say("Visitors park in bay 7 by the xylophq.", called)
    await approve(desk)
    await desk.dm(PARKING, user="UCAROL")
    assert any("xylophq" in request.text for request in desk.model.requests if request.tools)
    await desk.slack.delete(reply)
    await desk.idle()
    await desk.bot.engine.context.library.documents.scrub()
    assert await holders(desk, "ylophq") == []


async def test_an_erased_correction_leaves_old_threads_and_help_answers(desk_with, storage):
    desk = await desk_with(**storage)
    old = await desk.dm(MEALS, user="UCAROL")
    saved = await save(desk, f"{NEW} Ask the xylophq.")
    await approve(desk)
    await desk.dm("And for two?", old, user="UCAROL")
    answer = await answer_to(desk, MEALS)
    await desk.slack.delete(saved)
    await desk.idle()
    await desk.bot.engine.context.library.documents.scrub()
    assert await holders(desk, "ylophq") == []

    await desk.slack.click(answer, "Ask a person", "UBOB")
    assert "<@UALICE>, can you help?" in text_of(await desk.reply_to(answer))


async def test_an_answer_outlives_its_thread_and_its_approvers_name(desk):
    await correct(desk, await answer_to(desk, MEALS))
    await approve(desk)
    await expire(desk.bot.engine, 0)
    await forget_person(desk.bot.engine, "UALICE")
    assert not await desk.bot.help_questions.where()
    assert "approved by someone" in text_of(await answer_to(desk, MEALS))


async def test_with_no_model_the_channel_is_quiet_and_an_answer_is_saved_as_written(desk_with):
    desk = await desk_with(llm_provider="none")
    asked = await post(desk, PARKING)
    await desk.slack.shortcut("save_answer", await desk.say(PARK, asked), "UBOB")
    await approve(desk)
    assert not desk.replies(asked)
    assert "bay 7" in text_of(await desk.dm(PARKING, user="UCAROL"))


async def test_a_decision_whose_turn_was_lost_is_taken_up(desk):
    await save(desk)
    card = await card_for(desk)
    await desk.idle()
    (pending,) = await desk.bot.team_answers.where()
    await desk.bot.team_answers.change(pending, state="approved", approved_at=time.time())
    await answers.look_after_answers(desk.bot, time.time())
    await desk.shows(card, "Approved on")


@pytest.mark.slow
async def test_each_step_survives_a_kill(desk_with, storage, tmp_path):
    desk = await desk_with(start=False, **storage)
    holds = {}
    desk.model.respond = lambda request: holds.pop(request.schema, None) or clerk(request)
    async with Worker(desk.settings, tmp_path / "log") as worker:

        async def killed_in(schema, action):
            holds[schema] = hold = Hold()
            done = await action
            await hold.reached.wait()
            await worker.kill()
            await worker.start()
            return done

        asked = await killed_in("Judgements", post(desk, MEALS))
        answer = await desk.reply_to(asked, 40)
        await killed_in("PageComparison", correct(desk, answer))
        card = await desk.slack.until(lambda: next(iter(dms(desk)), None), 40)
        form = await desk.open(card, "Edit")
        await killed_in("PageComparison", desk.slack.submit(form, {}))
        await desk.slack.until(lambda: dms(desk, "UBOB"), 40)
        assert "55 euros" in text_of(await answer_to(desk, MEALS))
    assert [len(each) for each in (desk.replies(asked), dms(desk), dms(desk, "UBOB"))] == [1, 1, 1]


@pytest.mark.slow
async def test_migrate_carries_team_answers(desk, postgres):
    await save(desk)
    await approve(desk)
    await desk.stop()
    url = postgres.new_database()
    await move_to_postgres(Settings(**desk.settings, database_url=url))
    await desk.restart(database_url=url)
    assert "55 euros" in text_of(await answer_to(desk, MEALS))
