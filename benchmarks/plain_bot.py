"""The yardstick: Bolt and `create_agent` with a SQLite saver, as a tutorial would have it."""

import asyncio
import os
from pathlib import Path

from aiohttp import web
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from graphs.tools.arithmetic.tools import add, calculate, divide, multiply, subtract


async def main(env):
    (folder := Path(env["DATA_DIR"])).mkdir(exist_ok=True)
    app = AsyncApp(client=AsyncWebClient(env["SLACK_BOT_TOKEN"], base_url=env["SLACK_API_URL"]))
    url = env.get("LLM_BASE_URL") or env["OPENAI_BASE_URL"]
    model = ChatOpenAI(
        base_url=url, api_key=env.get("LLM_API_KEY") or env["OPENAI_API_KEY"], model="gpt-5.5"
    )
    async with AsyncSqliteSaver.from_conn_string(str(folder / "plain.db")) as saver:
        tools = [add, subtract, multiply, divide, calculate]
        agent = create_agent(model, tools, checkpointer=saver)

        @app.event("app_mention")
        async def answer(event, say):
            thread = event.get("thread_ts", event["ts"])
            config = {"configurable": {"thread_id": thread}}
            state = await agent.ainvoke({"messages": [("user", event["text"])]}, config)
            await say(state["messages"][-1].text, thread_ts=thread)

        @app.event("message")
        async def ignore():
            pass

        await AsyncSocketModeHandler(app, env["SLACK_APP_TOKEN"]).connect_async()
        health = web.Application()
        health.router.add_get("/healthz", lambda request: web.Response())
        await (runner := web.AppRunner(health)).setup()
        await web.TCPSite(runner, "127.0.0.1", int(env["PORT"])).start()
        await asyncio.Future()


if __name__ == "__main__":
    asyncio.run(main(os.environ))
