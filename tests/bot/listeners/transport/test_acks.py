"""Acks go out in time while Slack's own API is slow, and the work is still done."""

import pytest

from bot.listeners.messages import events
from bot.listeners.transport import acks
from bot.sandbox.reading import text_of
from bot.views.blocks import modal, text_input


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    for name in ("ACK_SECONDS", "ACK_TRAVEL_SECONDS"):
        monkeypatch.setattr(acks, name, 0.3)
    monkeypatch.setattr(events, "LOOKUP_SECONDS", 0.3)


async def test_a_message_and_a_command_are_acked_while_users_info_is_down(office):
    office.slack.fail("users.info", status=503, times=None)
    asked = await office.mention("hello", files=[("a.txt", b"words")])
    command = office.slack.command("/footnote", "watch daily Is Oslo big?", user="UBOB")
    assert await command == {}
    assert all(attempt.ack_seconds is not None for attempt in office.slack.deliveries)
    office.slack.recover()
    await office.reply_to(asked)
    (watch,) = await office.slack.until(lambda: office.bot.watches.of("UBOB"))
    assert watch.schedule.timezone == "Asia/Tokyo"


@pytest.mark.slow
async def test_a_form_is_acked_while_the_members_cannot_be_listed(office):
    answer = await office.ask("hello")
    history = await office.open(answer, "History")
    form = await office.open(await office.open(history, "Open", nth=1), "Edit and fork")
    office.slack.fail("conversations.members", status=503, times=None)
    await office.slack.submit(form)
    assert "One moment" in text_of(office.slack.modal())
    await office.new_thread(_recover(office))
    await office.slack.until(lambda: "Done" in text_of(office.slack.modal()))


async def _recover(office):
    office.slack.recover()


def test_a_form_that_is_refused_late_comes_back_as_it_was_filled_in():
    form = modal("Edit", [text_input("a", "A", value="old")], callback="edit", submit="Save")
    form["state"] = {"values": {"a": {"a": {"type": "plain_text_input", "value": "typed"}}}}
    view = acks._view_after(form, {"response_action": "errors", "errors": {"a": "Not a number."}})
    assert text_of(view).split("\n") == ["Edit", "Not a number.", "A", "typed"]
    assert (view["callback_id"], view["submit"]) == ("edit", form["submit"])


async def test_a_command_that_waited_for_slack_outlasts_a_restart(office):
    office.slack.fail("users.info", status=503, times=None)
    assert await office.slack.command("/footnote", "watch daily Is Oslo big?", user="UBOB") == {}
    await office.stop()
    office.slack.recover()
    await office.start()
    await office.slack.until(lambda: office.bot.watches.of("UBOB"))
    await office.idle()
    assert len(await office.bot.watches.of("UBOB")) == 1
    assert await office.bot.inbox.requests_before(float("inf")) == []
