"""Run beside an unpacked wheel: the sandbox serves its page and answers from its manual."""

import asyncio
from pathlib import Path

import aiohttp

from bot.sandbox import launch
from bot.sandbox.reading import text_of
from bot.settings import load_settings


async def main():
    assert Path(launch.__file__).resolve().is_relative_to(Path.cwd().resolve())
    async with (
        launch.open_sandbox(load_settings(), 0) as (slack, _),
        aiohttp.ClientSession() as web,
    ):
        assert (await web.get(f"{slack.url}/page/static/app.js")).ok
        asked = await slack.say("How does Footnote check citations?", channel="DALICE")
        await slack.until(
            lambda: "citations in code" in text_of(slack.thread(asked["ts"], "DALICE")[-1]), 60
        )
    print("The wheel works.")


asyncio.run(main())
