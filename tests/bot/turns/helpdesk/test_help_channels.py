"""Questions that are asked in a help channel with no mention."""

import asyncio

import pytest

from bot.sandbox.reading import buttons_of, text_of
from bot.settings import Settings
from tests.bot.office import BOT
from tests.bot.turns.helpdesk.desk import (
    HELP,
    MEALS,
    PARKING,
    answer_to,
    calls,
    clerk,
    dm_with,
    post,
)
from tests.graphs.check.script import finding, findings
from tests.servers.model import Hold, Refuse


def with_reply(desk, schema, reply):
    desk.model.respond = lambda request: reply if request.schema == schema else clerk(request)


async def outcomes(desk):
    await desk.idle()
    return [each.outcome for each in reversed(await desk.bot.help_questions.where())]


async def test_a_question_is_answered_quietly_and_nothing_else_is(desk_with):
    desk = await desk_with(web=True)
    others = [
        await post(desk, "The office is closed on Friday."),
        await post(desk, "<@UCAROL> did you get my form?"),
        await post(desk, MEALS, channel="CGENERAL"),
    ]
    await desk.idle()
    assert calls(desk) == ["HelpTriage"]

    answer = await answer_to(desk, MEALS)
    assert "40 euros" in text_of(answer)
    assert buttons_of(answer)[:5] == ["That solved it", "Ask a person", "Evidence", "👍", "👎"]
    await desk.slack.send_event(desk.thread(answer)[0], retry=1)
    assert await outcomes(desk) == ["ignored", "answered"]
    assert calls(desk)[1:] == ["HelpTriage", "HelpReply", "Judgements"]
    assert [len(desk.thread(each)) for each in (*others, answer)] == [1, 1, 1, 2]
    assert not desk.web.queries
    asked = (await desk.bot.help_questions.where())[0]
    assert (asked.summary, asked.theme, asked.asker) == (MEALS, "Office", "UBOB")


async def test_without_a_full_answer_an_owner_is_called(desk):
    assert "<@UALICE>, can you help? I found no" in text_of(await answer_to(desk, PARKING))

    with_reply(desk, "HelpReply", {"outcome": "partly", "text": "Meals are 40 euros a day [1]."})
    line = text_of(await answer_to(desk, MEALS))
    assert "only part of it: Meals are 40 euros a day. (Travel policy)" in line

    with_reply(desk, "Judgements", findings(finding(1, "not_found")))
    desk.model.requests.clear()
    assert "40 euros" not in text_of(await answer_to(desk, MEALS))
    assert calls(desk).count("HelpReply") == 2
    assert await outcomes(desk) == ["unanswered"] * 3


@pytest.mark.parametrize(
    ("user", "reply", "outcome"),
    [
        ("UALICE", "On it", "overtaken"),
        ("UCAROL", "It is 40", "overtaken"),
        ("UCAROL", "+1", "answered"),
    ],
)
async def test_it_stays_quiet_if_a_person_has_answered_meanwhile(desk, user, reply, outcome):
    with_reply(desk, "HelpTriage", hold := Hold({"is_question": True, "question": MEALS}))
    asked = await post(desk, MEALS)
    await desk.say(reply, asked, user=user, deliver=False)
    hold.release()
    assert await outcomes(desk) == [outcome]
    assert len(desk.replies(asked)) == (outcome == "answered")


async def test_another_apps_reply_is_no_persons_answer(desk):
    with_reply(desk, "HelpTriage", hold := Hold({"is_question": True, "question": MEALS}))
    asked = await post(desk, MEALS)
    await desk.slack.say_as_bot("Ticket made", "BDESK", HELP, thread_ts=asked["ts"], user="UAPP")
    hold.release()
    assert await outcomes(desk) == ["answered"]


async def test_an_addition_is_read_with_its_question_and_a_mention_can_be_edited_in(desk):
    with_reply(desk, "HelpTriage", hold := Hold({"is_question": True, "question": MEALS}))
    asked = await post(desk, "A quick question about trips?")
    await desk.say("I mean the meal allowance", asked, user="UBOB")
    hold.release()
    assert await outcomes(desk) == ["answered"]
    assert len(desk.replies(asked)) == 1
    assert "trips?\nI mean the meal" in desk.model.requests[-2].text

    desk.model.respond = clerk
    remark = await post(desk, "Hello")
    await desk.idle()
    await desk.slack.edit(remark, f"{BOT} 6*7")
    assert "42" in text_of(await desk.reply_to(remark))


async def test_a_failure_goes_to_the_owner(desk):
    with_reply(desk, "HelpReply", Refuse(500, "down"))
    asked = await post(desk, MEALS)
    assert f"<#{HELP}>" in text_of(await dm_with(desk, "may need you"))
    assert await outcomes(desk) == ["failed"]
    assert not desk.replies(asked)


async def test_after_a_person_takes_over_only_a_mention_is_answered(desk_with, storage):
    desk = await desk_with(**storage)
    first = await answer_to(desk, MEALS)
    await desk.say("Thanks!", first, user="UBOB")
    await desk.idle()
    answer = await desk.reply_to(await desk.say(f"Again: {MEALS}", first, user="UBOB"))

    await desk.slack.click(answer, "Ask a person", "UCAROL")
    await desk.whisper("for the asker or an owner", "UCAROL")
    await asyncio.gather(*(desk.slack.click(answer, "Ask a person", u) for u in ("UBOB", "UBOB")))
    await desk.slack.click(answer, "That solved it", "UALICE")
    assert "Ask a person" not in buttons_of(await desk.shows(answer, "Bob asked for a person."))
    await desk.say(MEALS, answer, user="UBOB")
    assert await outcomes(desk) == ["handed_over"]
    assert ["<@UALICE>, can you help" in text_of(each) for each in desk.replies(answer)] == [True]

    last = await desk.ask("Hello", answer, user="UBOB")
    assert f"Bob: {MEALS}" in desk.model.requests[-1].text
    await desk.say(MEALS, answer, user="UBOB")
    await desk.idle()
    assert not desk.replies(last)


async def test_a_restart_posts_one_answer_which_can_be_marked_solved(desk):
    with_reply(desk, "HelpReply", hold := Hold())
    asked = await post(desk, MEALS)
    await hold.reached.wait()
    desk.model.respond = clerk
    await desk.restart()
    await desk.slack.click(answer := await desk.reply_to(asked), "That solved it", "UBOB")
    await desk.shows(answer, "Bob marked this as solved.")
    assert (await outcomes(desk), len(desk.replies(asked))) == (["solved"], 1)

    await desk.slack.delete(asked)
    assert await outcomes(desk) == []


async def test_a_summary_keeps_no_words_that_were_taken_out(desk):
    async def summary():
        await desk.idle()
        return (await desk.bot.help_questions.where())[0].summary

    asked = await post(desk, f"{MEALS} I am off to a clinic.")
    answer = await desk.reply_to(asked)
    await desk.slack.edit(asked, MEALS)
    assert await summary() == MEALS
    await desk.slack.click(answer, "That solved it", "UBOB")
    await desk.whisper("marked this as solved", "UBOB")
    await desk.reply_to(later := await desk.say("Where do I park for rehab?", answer, user="UBOB"))
    await desk.slack.delete(later)
    assert await summary() == ""


def test_the_setting_takes_pairs_of_ids():
    settings = Settings(help_channels="C1:U1, C1:U2,C2:U1", approvers="U3")
    assert (settings.owners_of("C1"), settings.reviewers) == (["U1", "U2"], ["U1", "U2", "U3"])
    with pytest.raises(ValueError, match=r"pairs of IDs .* not #help"):
        Settings(help_channels="#help")
