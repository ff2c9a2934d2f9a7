"""A watch reports each change of state, though it has seen the words before."""

import re
import time

import pytest

from bot.sandbox.reading import text_of
from bot.turns.handlers.new_threads import run_due_watches
from graphs.sources.web import pages
from tests.bot.office import colleague
from tests.servers.web import article

SLOW = pytest.mark.slow
LONG = ("All systems operational.", "Major outage: the API is returning errors.")
SHORT = ("Status: up.", "Status: down.")


def judge(request):
    """Takes every numbered sentence for news."""
    if request.schema != "News":
        return colleague(request)
    return {"numbers": re.findall(r"^\((\d+)\) ", request.text, re.MULTILINE)}


@pytest.mark.parametrize(
    ("provider", "question", "states"),
    [
        ("none", "Acme status", LONG),
        pytest.param("none", "Acme status", SHORT, marks=SLOW),
        pytest.param("none", "{url}", SHORT, marks=SLOW),
        pytest.param("none", "Is anything broken? {url}", LONG, marks=SLOW),
        pytest.param("", "Acme status", LONG, marks=SLOW),
        pytest.param("", "Is anything broken? {url}", SHORT, marks=SLOW),
    ],
)
async def test_up_down_up_down(office_with, monkeypatch, provider, question, states):
    monkeypatch.setattr(pages, "_KEPT_SECONDS", 0)
    office = await office_with(**({"llm_provider": provider} if provider else {}))
    up, down = states
    url = office.web.add("Acme status", up, snippet="")
    command = office.slack.command("/footnote", f"watch daily {question.format(url=url)}")
    reply = await office.reply_to(await office.new_thread(command))
    office.model.respond = judge

    for day, (state, is_news) in enumerate([(down, 1), (up, 1), (down, 1), (down, 0), (up, 1)], 1):
        office.web.serve("/pages/3", article("Acme status", state))
        await run_due_watches(office.bot, time.time() + 2 * day * 86_400)
        reply = await office.reply_to(reply)
        assert (state.rstrip(".") if is_news else "Nothing new") in text_of(reply), day
