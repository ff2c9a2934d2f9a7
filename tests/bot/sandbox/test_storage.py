import pytest

from bot.sandbox.server import LocalSlack
from graphs.errors import Failure


async def test_conversations_and_files_survive_a_restart_on_another_port(tmp_path):
    state = tmp_path / "sandbox" / "slack.json"
    async with LocalSlack(state_file=state) as slack:
        ts = (await slack.say("日本語", files=[("../a.csv", b"1,2")], deliver=False))["ts"]
        await slack.say("reply", thread_ts=ts, deliver=False)

    async with LocalSlack(state_file=state) as slack:
        parent, reply = slack.thread(ts)
        assert (parent["text"], parent["reply_count"], reply["text"]) == ("日本語", 1, "reply")
        [file] = parent["files"]
        assert file["url_private"].startswith(f"{slack.url}/")
        assert slack.workspace.contents[file["id"]] == b"1,2"


@pytest.mark.parametrize("damage", [b"", b'{"url": "x"', b"[]", b"\xff"])
async def test_a_damaged_file_is_named_and_left_alone(tmp_path, damage):
    state = tmp_path / "slack.json"
    state.write_bytes(damage)
    with pytest.raises(Failure, match=r"slack\.json cannot be read"):
        async with LocalSlack(state_file=state):
            pass
    assert state.read_bytes() == damage
