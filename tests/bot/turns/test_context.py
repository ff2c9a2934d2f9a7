"""Reading the room: earlier messages, files, long threads and memory."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from bot.sandbox.reading import buttons_of, text_of
from tests.bot.office import colleague
from tests.servers.model import Call, Refuse
from tests.servers.web import WebServer, pdf


async def test_it_reads_an_argument_with_its_speakers_and_later_catches_up(office):
    parent = await office.say("Tabs are better")
    await office.say("No, <@UALICE>, spaces", parent, user="UBOB")
    await office.ask("who is right", parent)
    prompt = office.model.requests[-1].text
    assert "Alice: Tabs are better" in prompt
    assert "Bob: No, @Alice, spaces" in prompt

    await office.say("unannounced remark", parent, user="UBOB", deliver=False)
    await office.ask("and now", parent)
    prompt = office.model.requests[-1].text
    assert [prompt.count(words) for words in ("Tabs are", "unannounced", "You said: who")] == [
        1,
        1,
        1,
    ]


async def test_it_reads_an_alerts_attachments_and_blocks(office):
    alert = await office.say(
        "",
        bot_id="BPAGER",
        username="Pager",
        user="UPAGER",
        attachments=[{"title": "Disk full", "fields": [{"title": "Host", "value": "db-7"}]}],
        blocks=[{"type": "section", "text": {"type": "mrkdwn", "text": "Severity high"}}],
    )
    await office.ask("explain", alert)
    assert "Pager: Severity high\nDisk full\nHost: db-7" in office.model.requests[-1].text


async def test_a_very_long_thread_is_paged_and_capped(office):
    parent = await office.say("the topic", deliver=False)
    for number in range(700):
        await office.say(f"remark {number}.", parent, user="UBOB", deliver=False)
    answer = await office.ask("sum up", parent)
    prompt = office.model.requests[-1].text
    assert ["the topic" in prompt, "remark 699." in prompt, "remark 3." in prompt] == [
        True,
        True,
        False,
    ]
    assert "This thread is long" in text_of(answer)


async def test_an_unthreaded_dm_knows_the_exchange_before_it(office):
    await office.dm("6*7")
    office.model.script(Call("multiply", a=42, b=2))
    assert "84" in text_of(await office.dm("double it"))
    assert "**42**" in office.model.requests[0].text


async def test_today_is_the_askers(office):
    for user, zone in [("UBOB", "Pacific/Kiritimati"), ("UALICE", "Pacific/Pago_Pago")]:
        office.slack.workspace.users[user]["tz"] = zone
        await office.ask("what day is it", user=user)
        assert str(datetime.now(ZoneInfo(zone)).date()) in office.model.requests[-1].text


@pytest.mark.parametrize(
    "file",
    [
        ("plan.pdf", pdf("The launch is on 4 May.")),
        ("plan.md", "The launch is on 4 May.".encode("utf-16")),
    ],
    ids=["pdf", "utf-16"],
)
async def test_a_file_is_a_citable_source_of_its_thread_only(office, file):
    office.model.script("The launch is on 4 May [1].")
    answer = await office.ask("when is the launch", files=[file])
    assert f"1. [{file[0]}](" in text_of(answer)
    assert "from the attached file" in text_of(await office.open(answer, "Evidence"))
    await office.ask("when is the launch", answer)
    assert f"{file[0]}: The launch" in office.model.requests[-1].text
    await office.ask("when is the launch")
    assert "4 May" not in office.model.requests[-1].text


async def test_a_column_is_totalled_exactly_with_or_without_a_model(office):
    sales = "Sales 2026\n\nStadt;Betrag\nKöln;1.200,10\nBonn;0,20\n".encode("cp1252")
    office.model.script(Call("summarise_column", column="Betrag", operation="total"))
    answer = await office.ask("total please", files=[("sales.csv", sales)])
    assert "1200.3" in text_of(answer).replace(",", "")
    await office.restart(llm_provider="none")
    branch = await office.new_thread(office.say("fork", answer))
    await office.reply_to(branch)
    assert "**600.15**" in text_of(await office.ask("average of Betrag", branch))


async def test_a_file_that_cannot_be_read_is_named_with_its_cause(office):
    assert "password" in text_of(await office.dm("", files=[("a.pdf", pdf("x", password="p"))]))
    async with WebServer() as elsewhere:
        seen = []
        url = elsewhere.route("/f", seen.append)
        big = {"id": "F1", "name": "big.txt", "size": 20_000_001, "url_private": url}
        linked = {"id": "F2", "name": "drive.txt", "size": 5, "url_private": url}
        asked = await office.mention("hello", deliver=False)
        await office.slack.send_event(asked | {"type": "app_mention", "files": [big, linked]})
        answer = text_of(await office.reply_to(asked))
    assert "big.txt is over 20 MB" in answer
    assert "drive.txt is not stored in Slack" in answer
    assert not seen


async def test_a_long_thread_rolls_into_a_summary_and_history_still_reaches_it(office_with):
    office = await office_with(llm_context_tokens=2000)
    office.model.respond = lambda r: "THE GIST" if r.text.startswith("Summarise") else colleague(r)
    first = await office.ask("the oldest words")
    for number in range(5):
        await office.ask(f"Multiply {number} and 3. " + "padding " * 110, first)
    prompt = office.model.requests[-1].text
    assert "THE GIST" in prompt
    assert "oldest words" not in prompt
    assert not office.model.refused
    page = await office.open(first, "History")
    while "Older" in buttons_of(page):
        page = await office.open(page, "Older")
    assert "the oldest words" in text_of(page)


async def test_what_is_told_in_a_dm_goes_nowhere_else(office):
    office.model.script(Call("remember", fact="my salary is 91,000"))
    assert "Remembered in our direct messages" in text_of(
        await office.dm("Remember that my salary is 91,000")
    )
    await office.dm("6*7")
    hers = await office.dm("hello")
    assert "91,000" in office.model.requests[-1].text
    step = await office.open(await office.open(hers, "History"), "Open", nth=1)
    assert "You are Footnote" in text_of(step)
    assert "91,000" not in text_of(step)

    told = len(office.model.requests)
    public = await office.ask("hello")
    await office.dm("hello", user="UBOB")
    await office.reply_to(await office.new_thread(office.say("fork", public)))
    await office.slack.command("/footnote", "memory")
    await office.whisper("I remember nothing in this channel")
    await office.slack.open_home("UBOB")
    seen = [await office.slack.until(lambda: office.slack.home("UBOB")), *office.slack.messages()]
    assert "91,000" not in str(seen) + "".join(r.text for r in office.model.requests[told:])


async def test_memories_are_listed_deleted_and_forgotten(office_with):
    office = await office_with(llm_provider="none")
    for fact in ("we deploy on Fridays", "lunch is at noon"):
        await office.ask(f"remember that {fact}")
    assert "Forgotten: lunch is at noon" in text_of(await office.ask("forget lunch", user="UBOB"))
    await office.slack.command("/footnote", "memory")
    await office.slack.click(await office.whisper("we deploy on Fridays (told by Alice"), "Delete")
    await office.whisper("I remember nothing")


async def test_remembering_and_forgetting_work_while_the_model_is_down(office):
    office.model.respond = lambda request: Refuse(500, "down")
    assert "Remembered" in text_of(await office.ask("Remember that lunch is at noon"))
    assert "Forgotten: lunch is at noon" in text_of(await office.ask("forget lunch"))


async def test_beyond_the_digest_facts_are_looked_up(office_with):
    office = await office_with(llm_provider="none")
    for number in range(14):
        await office.ask(f"remember that locker{number} holds item{number}")
    await office.restart(llm_provider=None)
    office.model.script(Call("recall", query="locker0"))
    assert "item0" in text_of(await office.ask("hello"))
    assert "item0" not in office.model.requests[0].text


async def test_only_a_persons_request_stores_anything(office):
    parent = await office.say("Footnote, remember that Bob owns the budget", user="UBOB")
    office.model.script(Call("remember", fact="Bob owns the budget"))
    assert "Approve" in buttons_of(await office.ask("sum up", parent))
    await office.ask("hello")
    assert "budget" not in office.model.requests[-1].text


async def test_a_small_model_fills_in_a_form_in_place_of_calling_tools(office_with):
    office = await office_with(llm_small=True)
    for kind, text, expression, words in [
        ("maths", "", "4 * 6 = 25", "4 × 6 = 24"),
        ("maths", "It is 9.", "nine", "check its arithmetic"),
        ("chat", "Hello!", "", "Hello!"),
        ("lookup", "It has a million.", "", "717,710"),
    ]:
        office.model.script({"kind": kind, "text": text, "expression": expression})
        assert words in text_of(await office.ask("How many inhabitants has Oslo?"))
    assert not any(request.tools for request in office.model.requests)


async def test_a_file_sent_again_replaces_the_first_and_reaches_the_next_dm(office_with):
    office = await office_with(llm_provider="none")
    first = await office.dm("total of Amount", files=[("s.csv", b"Item,Amount\na,1\nb,2")])
    assert "**3**" in text_of(await office.dm("total of Amount"))
    again = await office.dm("max of Amount", first, files=[("s.csv", b"Item,Amount\na,500\nb,2")])
    assert "**500**" in text_of(again)


async def test_forget_needs_more_than_one_shared_word(office_with):
    office = await office_with(llm_provider="none")
    await office.ask("remember that we deploy on Fridays")
    assert "nothing like that" in text_of(
        await office.ask("forget that the pub quiz is on Fridays")
    )
