"""The assistant through Slack: the asker's date, long threads and small models."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from bot.sandbox.reading import buttons_of, text_of
from tests.bot.office import colleague
from tests.servers.model import Call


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


async def test_the_tools_for_sums_dates_and_times_work_in_the_askers_zone(office):
    office.slack.workspace.users["UALICE"]["tz"] = "Asia/Tokyo"
    calls = [
        Call("subtract", a=0.3, b=-0.1),
        Call("divide", a="1000", b="2 + 6"),
        Call("add_to_date", amount=-1, unit="months", start="2027-03-28"),
        Call("convert_time", time="2027-07-01 09:00", to_zone="Europe/Berlin", add_minutes=30),
        Call("convert_time", time="teatime"),
    ]
    office.model.script(calls, "Done.")
    await office.ask("work these out")
    sent = office.model.requests[-1].body["messages"]
    difference, quotient, day, time, refusal = (m["content"] for m in sent if m["role"] == "tool")
    assert (difference, quotient, day) == ("0.4", "125", "Sunday 28 February 2027")
    assert time.startswith("02:30")
    assert "“teatime” is not a time" in refusal


@pytest.mark.slow
async def test_a_long_list_of_documents_is_given_by_folder(office_with, tmp_path):
    for path in ["index.md", "legal/terms.md", *(f"notes/{n % 2}/{n}.md" for n in range(101))]:
        (file := tmp_path / "docs" / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_text("A page.")
    office = await office_with(docs_dir=tmp_path / "docs")

    async def listed(**arguments):
        office.model.script(Call("list_documents", **arguments), "Done.")
        await office.ask("what is there")
        return office.model.requests[-1].last

    everything = await listed()
    assert "- documents/legal/ (1 document)\n- documents/notes/ (101 documents)\n" in everything
    assert "- documents/index.md" in everything
    notes = await listed(within="documents/notes/")
    assert "- documents/notes/0/ (51 documents)\n- documents/notes/1/ (50 documents)" in notes
