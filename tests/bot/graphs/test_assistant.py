"""The assistant through Slack: the asker's date, long threads and small models."""

from datetime import datetime
from zoneinfo import ZoneInfo

from bot.sandbox.reading import buttons_of, text_of
from tests.bot.office import colleague


async def test_today_is_the_askers(office):
    for user, zone in [("UBOB", "Pacific/Kiritimati"), ("UALICE", "Pacific/Pago_Pago")]:
        office.slack.workspace.users[user]["tz"] = zone
        await office.ask("what day is it", user=user)
        assert str(datetime.now(ZoneInfo(zone)).date()) in office.model.requests[-1].text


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
