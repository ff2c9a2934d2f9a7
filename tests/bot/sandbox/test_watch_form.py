"""The form for a watch, in the sandbox's page."""

import pytest
from playwright.async_api import expect

from bot.sandbox.launch import open_sandbox
from tests.bot.sandbox import test_page
from tests.bot.sandbox.test_page import button, send

page, settings = test_page.page, test_page.settings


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
