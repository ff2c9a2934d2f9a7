"""The sandbox's page, in Chromium, with the real bot and no model."""

import re
import shutil

import aiohttp
import pytest
from playwright.async_api import async_playwright, expect

from bot.sandbox.launch import open_sandbox
from bot.sandbox.methods import chat
from bot.settings import Settings
from bot.slack.permalinks import Permalink
from bot.views import blocks
from tests.graphs.coach.exports import export
from tests.graphs.reading.pictures import screenshot

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
expect.set_options(timeout=15_000)


@pytest.fixture
def settings(tmp_path):
    return Settings(
        data_dir=tmp_path, search_provider="docs", llm_provider="none", approve_tools="calculate"
    )


@pytest.fixture
async def page(unavailable):
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        unavailable("Chromium is not installed")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page, errors = await browser.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        await browser.close()
        assert not errors


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True).last


async def send(page, box, text):
    await page.get_by_role("textbox", name=box).fill(text)
    await page.keyboard.press("Enter")


async def test_the_first_five_minutes(page, settings):
    thread, modal = page.get_by_role("complementary"), page.get_by_role("dialog")
    async with open_sandbox(settings, 0) as (slack, _):
        await page.goto(slack.url)
        await expect(page.get_by_text("not Slack")).to_be_visible()
        await button(page, "How does Footnote check citations?").click()
        await expect(thread).to_contain_text("checks citations in code")
        await button(thread, "Evidence").click()
        await expect(modal).to_contain_text("from the document")
        await page.keyboard.press("Escape")
        await expect(modal).to_be_hidden()

        await page.get_by_role("textbox", name="Message").click()
        await page.keyboard.type("@foo")
        await page.keyboard.press("Tab")
        await page.keyboard.type("6*7\n")
        await expect(thread).to_contain_text("Run calculate?")
        await page.get_by_label("You are").select_option("Bob")
        await button(thread, "Approve").click()
        await expect(thread).to_contain_text("Only visible to you")
        await page.get_by_label("You are").select_option("Alice")
        await expect(thread).not_to_contain_text("Only visible to you")
        await button(thread, "Edit").click()
        await modal.get_by_role("textbox").fill("")
        await button(modal, "Approve").click()
        await expect(modal.get_by_role("alert")).not_to_be_empty()
        await modal.get_by_role("textbox").fill("6*8")
        await button(modal, "Approve").click()
        await expect(thread).to_contain_text("= 48")

        await send(page, "Reply", '<img src=x onerror="document.title=1"> @Bob')
        await expect(thread).to_contain_text("<img src=x")
        await send(page, "Reply", "fork")
        await thread.get_by_role("link", name="a new thread").click()
        await expect(thread).to_contain_text("This branch knows")
        await page.get_by_role("link", name="Home").click()
        await expect(page.get_by_role("main")).to_contain_text("Your recent threads")

    async with open_sandbox(settings, 0) as (slack, _):
        await page.goto(slack.url)
        await expect(page.get_by_role("main")).to_contain_text("6*7")
    assert [path.name for path in settings.data_dir.iterdir()] == ["sandbox"]


@pytest.mark.slow
async def test_the_coach_on_a_phone_in_the_dark(page, settings):
    await page.set_viewport_size({"width": 375, "height": 700})
    await page.emulate_media(color_scheme="dark")
    thread = page.get_by_role("complementary")
    async with open_sandbox(settings, 0) as (slack, _):
        await page.goto(f"{slack.url}/#DALICE")
        file = {"name": "activities.csv", "mimeType": "text/csv", "buffer": export()}
        await expect(page.get_by_text("Only you and Footnote")).to_be_visible()
        await page.locator("main input[type=file]").set_input_files(file)
        await button(page, "Send").click()
        await expect(thread).to_contain_text("Read 36 runs")
        await send(page, "Reply", "See how my training is going, then adjust my half-marathon plan")
        await button(thread, "Approve").click()
        await expect(thread.get_by_role("table")).to_contain_text("Volume a week")
        async with page.expect_download() as download:
            await thread.get_by_role("link", name=re.compile(r"\.ics")).click()
        assert b"BEGIN:VEVENT" in (await (await download.value).path()).read_bytes()
        assert await page.evaluate("document.documentElement.scrollWidth") <= 375
        assert (
            await page.evaluate("getComputedStyle(document.body).backgroundColor")
            == "rgb(23, 27, 34)"
        )


async def test_other_sites_are_refused(settings):
    async with open_sandbox(settings, 0) as (slack, _), aiohttp.ClientSession(slack.url) as session:
        assert (await session.get("/")).status == 200
        assert (await session.get("/", headers={"Host": "evil.example"})).status == 403
        assert (
            await session.post("/page/do/say", headers={"Origin": "http://evil.example"})
        ).status == 403
        assert (await session.get("/page/static/..%2Froutes.py")).status == 404


@pytest.fixture
async def slack(settings):
    async with open_sandbox(settings, 0) as (slack, _):
        yield slack


def post(slack, *blocks, key="", **details):
    metadata = {"event_type": "footnote_post", "event_payload": {"key": key}}
    arguments = {"channel": "CGENERAL", "blocks": list(blocks), "metadata": metadata}
    return chat.post(slack.app, arguments | details)


@pytest.mark.slow
async def test_a_draft_stays_where_it_was_written(page, slack):
    box, chip = page.get_by_role("textbox", name="Message"), button(page, "Remove private.txt")
    await page.goto(f"{slack.url}/#DALICE")
    await expect(box).to_be_focused()
    await page.keyboard.type("for your eyes")
    file = {"name": "private.txt", "mimeType": "text/plain", "buffer": b"secret"}
    await page.locator("main input[type=file]").set_input_files(file)
    await page.get_by_role("link", name="# general").click()
    await expect(box).to_have_value("")
    await expect(chip).to_be_hidden()
    await page.get_by_role("link", name="DM Footnote").click()
    await expect(box).to_have_value("for your eyes")
    await page.get_by_label("You are").select_option("Bob")
    await expect(box).to_have_value("")
    await page.get_by_label("You are").select_option("Alice")
    await expect(chip).to_be_visible()

    await send(page, "Message", "/research what is in it")
    await expect(page.get_by_role("alert")).to_contain_text("cannot carry files")
    await expect(box).to_have_value("/research what is in it")
    await expect(chip).to_be_visible()
    assert not slack.messages("DALICE")


@pytest.mark.slow
async def test_stop_keeps_the_focus_and_a_date_is_a_date(page, slack):
    stop = blocks.actions(blocks.button("Stop", "stop", "T:C:1:1"))
    posted = post(slack, blocks.markdown("Searching"), stop)
    await page.goto(slack.url)
    await button(page, "Stop").focus()
    when = blocks.section(blocks.mrkdwn("Since <!date^1782900000^{date_short} at {time}|then>"))
    chat.update(slack.app, {"channel": "CGENERAL", "ts": posted["ts"], "blocks": [when, stop]})
    await expect(page.get_by_role("main")).to_contain_text("2026 at ")
    await expect(page.get_by_role("main")).not_to_contain_text("!date")
    await expect(button(page, "Stop")).to_be_focused()


@pytest.mark.slow
async def test_on_a_phone_a_long_answer_opens_at_its_start_and_no_button_hides(page, slack):
    await page.set_viewport_size({"width": 375, "height": 700})
    asked = await slack.say("Tell me everything", deliver=False)
    await page.goto(f"{slack.url}/#CGENERAL/{asked['ts']}")
    thread = page.get_by_role("complementary")
    await expect(thread).to_contain_text("Tell me everything")
    for number, opening in enumerate(["It starts here.", "It goes on."]):
        text = "\n\n".join([opening, *["A paragraph of the answer."] * 40])
        post(slack, blocks.markdown(text), key=f"turn/reply/{number}", thread_ts=asked["ts"])
        await expect(thread).to_contain_text(opening)
    await expect(page.get_by_text("It starts here.")).to_be_in_viewport()
    await page.reload()
    await expect(page.get_by_text("It starts here.")).to_be_in_viewport()

    await button(page, "Close thread").click()
    await page.mouse.move(0, 0)
    await expect(page.locator("main .tools")).to_have_css("opacity", "1")


PASTE = """(box, bytes) => {
  const clipboardData = new DataTransfer();
  clipboardData.items.add(new File([Uint8Array.from(bytes)], "image.png", { type: "image/png" }));
  box.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
}"""


@pytest.mark.slow
async def test_a_pasted_image_shows_in_its_thread(page, settings):
    async with open_sandbox(settings, 0) as (slack, _):
        await page.goto(slack.url)
        box = page.get_by_role("textbox").first
        await box.fill("@Footnote")
        await box.evaluate(PASTE, list(screenshot()))
        await box.press("Enter")
        thread = page.get_by_role("complementary")
        await expect(thread).to_contain_text("I cannot see image.png")
        await expect(thread.get_by_alt_text("image.png")).to_have_js_property("naturalWidth", 320)


@pytest.mark.slow
async def test_a_person_edits_their_own_question(page, settings):
    thread = page.get_by_role("complementary")
    async with open_sandbox(settings, 0) as (slack, _):
        await page.goto(slack.url)
        await expect(page.get_by_text("not Slack")).to_be_visible()
        await send(page, "Message", "@Footnote 6*7")
        await expect(thread).to_contain_text("Run calculate?")
        await button(thread, "Edit message").click()
        await expect(page.get_by_role("textbox", name="Your message")).to_have_value(
            "@Footnote 6*7"
        )
        await send(page, "Your message", "@Footnote 6*9")
        await expect(thread).to_contain_text("(edited)")
        await expect(thread).to_contain_text(re.compile("Not approved.*Run calculate", re.DOTALL))
        await button(thread, "Approve").click()
        await expect(thread).to_contain_text("= 54")
        await page.get_by_label("You are").select_option("Bob")
        await expect(button(thread, "Edit message")).to_have_count(0)


@pytest.mark.slow
async def test_a_phone_fits_a_long_file_name_and_a_double_click_sends_a_form_once(page, settings):
    await page.set_viewport_size({"width": 390, "height": 740})
    statuses = []
    page.on("response", lambda response: statuses.append(response.status))
    async with open_sandbox(settings, 0) as (slack, _):
        await page.goto(f"{slack.url}/#DALICE")
        await expect(page.get_by_text("Only you and Footnote")).to_be_visible()
        file = {"name": f"{'report' * 20}.txt", "mimeType": "text/plain", "buffer": b"Hello."}
        await page.locator("main input[type=file]").set_input_files(file)
        await expect(page.locator("main .tray")).to_contain_text("report")
        assert await page.evaluate("document.documentElement.scrollWidth") == 390
        assert (await page.locator("#banner").bounding_box())["height"] < 80

        await send(page, "Message", "6*7")
        await button(page.get_by_role("complementary"), "Edit").click()
        await expect(page.get_by_role("dialog")).to_be_visible()
        late = {"user": "UALICE", "surface": slack.modal()["id"], "values": {}}
        await button(page.get_by_role("dialog"), "Approve").dblclick()
        await expect(page.get_by_role("dialog")).to_be_hidden()
        reply = await page.request.post(f"{slack.url}/page/do/submit", data=late)
        assert "already closed" in await reply.text()
        assert sum(d.payload.get("type") == "view_submission" for d in slack.deliveries) == 1
        assert max(statuses) < 400


@pytest.mark.slow
async def test_the_menu_under_a_long_answer_posts_a_file(page, settings, monkeypatch):
    monkeypatch.setattr("bot.views.answer.LONG_CHARS", 0)
    thread = page.get_by_role("complementary")
    async with open_sandbox(settings, 0) as (slack, _):
        await page.goto(slack.url)
        await button(page, "How does Footnote check citations?").click()
        await thread.get_by_label("More").click()
        await button(thread, "Post as a Word file").click()
        await expect(thread).to_contain_text("how-does-footnote-check-citations.docx")


@pytest.mark.slow
async def test_a_message_in_the_help_channel_becomes_a_team_answer(page, settings):
    thread = page.get_by_role("complementary")
    async with open_sandbox(settings, 0) as (slack, bot):
        await page.goto(f"{slack.url}/#CASKIT")
        await expect(page.get_by_text("needs a capable model")).to_be_visible()
        await page.get_by_role("link", name="1 reply").click()
        await thread.get_by_text("tap your badge").hover()
        await button(thread, "Save as an answer").click()
        card = await slack.until(lambda: next(iter(slack.messages("DBOB")), None))
        await slack.click(card, "Approve")
        await slack.until(lambda: slack.messages("DALICE"))
        assert await bot.team_answers.in_state("approved")
        await button(page, "How do I connect to the printer?").click()
        await expect(thread).to_contain_text("Team answer, approved by Bob")


@pytest.mark.slow
async def test_a_watch_is_made_in_its_form(page, settings):
    modal = page.get_by_role("dialog")
    async with open_sandbox(settings, 0) as (slack, _):
        await page.goto(slack.url)
        await send(page, "Message", "/footnote watch weekly Mon and Thu at 8 citations")
        await expect(modal.get_by_label("Thursday")).to_be_checked()
        await expect(modal.get_by_label("Time", exact=True)).to_have_value("08:00")
        await modal.get_by_label("Monday").uncheck()
        await modal.get_by_label("Time", exact=True).fill("20:00")
        await modal.get_by_label("Time zone").fill("Oslo")
        await button(modal, "Watch").click()
        echo = "every Thursday at 20:00 (Europe/Oslo). Next run: Thursday"
        await expect(page.get_by_text(echo).first).to_be_visible()


async def test_a_permalink_leads_to_the_messages_thread(settings):
    async with open_sandbox(settings, 0) as (slack, _), aiohttp.ClientSession() as browser:
        first = await slack.say("Lunch?")
        for message in (first, await slack.say("Yes.", thread_ts=first["ts"])):
            link = Permalink("CGENERAL", message["ts"], message.get("thread_ts", "")).at(slack.url)
            async with browser.get(link, allow_redirects=False) as response:
                assert response.headers["Location"] == f"/#CGENERAL/{first['ts']}"
