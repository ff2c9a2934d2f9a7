"""An app made from 0.1's manifest does what it can in a group DM, and says what it cannot."""

from bot.sandbox.reading import text_of
from tests.bot.cli.doctor.test_posts import SCOPES_OF_0_1
from tests.servers.model import Call

FIX = "add mpim:history and mpim:read"


async def test_each_limit_in_a_group_dm_names_the_scopes(office_with):
    office = await office_with(scopes=SCOPES_OF_0_1)
    office.slack.add_channel("CGROUP", group_dm=True)
    await office.ask("6*7", channel="CGROUP", files=[("notes.txt", b"The launch is on Friday.")])
    assert FIX in text_of(await office.whisper("may not get their files"))

    said = await office.say("The budget is 40,000.", user="UBOB", channel="CGROUP")
    assert FIX in text_of(await office.ask("2+2", said))
    office.model.script(Call("read_channel", channel="here"))
    assert FIX in text_of(await office.ask("catch me up", channel="CGROUP"))

    assert "**9**" in text_of(await office.ask("3*3"))
    assert len(office.slack.ephemerals("UALICE")) == 1
