"""The sandbox's page, in Chromium, with the real bot and no model."""

import re
import shutil

import aiohttp
import pytest
from playwright.async_api import async_playwright, expect

from bot.sandbox.launch import open_sandbox
from bot.settings import Settings
from tests.graphs.coach.exports import export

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
