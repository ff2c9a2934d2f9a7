"""What `/metrics` counts."""

import aiohttp


async def test_metrics_count_turns_when_asked_for(office_with):
    office = await office_with(metrics=True)
    await office.ask("Multiply 2 and 3")
    async with aiohttp.ClientSession(office.bot.url) as session:

        async def counted():
            page = await (await session.get("/metrics")).text()
            return 'footnote_turns_total{kind="ask",outcome="answered"} 1.0' in page and page

        assert "footnote_model_calls_total 2.0" in await office.slack.until(counted)
