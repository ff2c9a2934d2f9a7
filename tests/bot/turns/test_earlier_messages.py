"""The Slack messages before a question reach the model, each of them once."""

from bot.sandbox.reading import text_of
from tests.servers.model import Call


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
