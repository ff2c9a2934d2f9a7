"""The real bot among a local Slack, model and search service, and what people do with it."""

import re
from contextlib import AsyncExitStack, asynccontextmanager

from bot.app import serve
from bot.sandbox.reading import buttons_of, text_of
from bot.sandbox.server import LocalSlack
from bot.settings import Settings
from bot.slack.manifest import required_scopes
from tests.graphs.research.script import researcher
from tests.servers.model import Call, ModelServer
from tests.servers.search import SearchServer

BOT = f"<@{LocalSlack.bot_user_id}>"


def colleague(request):
    """Multiplies, researches what ends in a question mark, and otherwise echoes."""
    if (reply := researcher(request)) is not None:
        return reply
    if request.last_role == "tool":
        return f"The tool said: {request.last}"
    said = re.sub(r"^(Alice|Bob): ", "", request.last.rpartition("\n\n")[2])
    if factors := re.search(r"Multiply (\d+) and (\d+)", said):
        return Call("multiply", a=int(factors[1]), b=int(factors[2]))
    return Call("research", question=said) if said.endswith("?") else f"You said: {said}"


@asynccontextmanager
async def open_office(folder, *, http=False, scopes=None, rate_limits=False, **settings):
    async with (
        LocalSlack(scopes=scopes or required_scopes(), rate_limits=rate_limits) as slack,
        ModelServer() as model,
        SearchServer() as web,
    ):
        model.respond = colleague
        model.asides["Rereading"] = {"corrects": False, "question": ""}  # every message is new
        web.add("Oslo", "Oslo is the capital of Norway. Oslo has 717,710 inhabitants.")
        web.add("Bergen", "Bergen is a port in western Norway. Bergen was founded in 1070.")
        transport = (
            {"slack_signing_secret": slack.signing_secret}
            if http
            else {"slack_app_token": slack.app_token}
        )
        own = {"slack_bot_token": slack.bot_token, "slack_api_url": slack.api_url, **transport}
        quick = {"data_dir": folder / "data", "port": 0, "llm_retries": 0, "drain_seconds": 0}
        office = Office(slack, model, web, own | quick | model.settings | web.settings | settings)
        try:
            yield office
        finally:
            await office.stop()


class Office:
    def __init__(self, slack, model, web, settings):
        self.slack, self.model, self.web, self.settings = slack, model, web, settings
        self._running = AsyncExitStack()

    async def start(self):
        self.bot = await self._running.enter_async_context(serve(Settings(**self.settings)))
        if "slack_signing_secret" in self.settings:
            self.slack.deliver_to(f"{self.bot.url}/slack/events")

    async def stop(self):
        await self._running.aclose()

    async def restart(self, **settings):
        await self.stop()
        self.settings |= settings
        await self.start()

    async def mention(self, text, under=None, **details):
        return await self.say(f"{BOT} {text}", under, **details)

    async def say(self, text, under=None, **details):
        if under:
            details |= {
                "channel": under["channel"],
                "thread_ts": under.get("thread_ts", under["ts"]),
            }
        return await self.slack.say(text, **details)

    async def ask(self, text, under=None, **details):
        """Mention the bot, and return the answer, card or failure that follows."""
        return await self.reply_to(await self.mention(text, under, **details))

    async def dm(self, text, under=None, user="UALICE", **details):
        return await self.reply_to(
            await self.say(text, under, user=user, channel=f"D{user[1:]}", **details)
        )

    async def research(self, text, **details):
        """Run /research, and return the post that opens the thread."""
        return await self.new_thread(
            self.slack.command("/research", text, **details), details.get("channel", "CGENERAL")
        )

    async def new_thread(self, action, channel="CGENERAL"):
        since = self.slack.workspace.next_ts()
        await action

        def opened():
            later = [m for m in self.slack.messages(channel) if m["ts"] > since and "bot_id" in m]
            return next((m for m in later if m.get("thread_ts", m["ts"]) == m["ts"]), None)

        return await self.slack.until(opened)

    def thread(self, message):
        return self.slack.thread(message.get("thread_ts", message["ts"]), message["channel"])

    def replies(self, message):
        """The bot's later messages in the same thread, without progress."""
        later = [m for m in self.thread(message) if m["ts"] > message["ts"] and "bot_id" in m]
        return [m for m in later if not _key(m).endswith("/progress")]

    def progress(self, message):
        found = [m for m in self.thread(message) if _key(m).endswith("/progress")]
        return found[-1] if found else None

    async def reply_to(self, message, timeout=15):
        return (await self.slack.until(lambda: self.replies(message), timeout))[0]

    async def press(self, message, label, **details):
        """Click, and return the next reply in that thread."""
        last = self.thread(message)[-1]
        await self.slack.click(message, label, **details)
        return await self.reply_to(last)

    async def open(self, surface, label, user="UALICE", **details):
        """Click, and return the modal that opens or takes the place of this one."""
        before = self.slack.modal(user)
        await self.slack.click(surface, label, user, **details)

        def shown():
            modal = self.slack.modal(user)
            return modal != before and "One moment" not in text_of(modal) and modal

        return await self.slack.until(shown)

    async def shows(self, message, words):
        """Wait for an edit that puts these words in the message, and return it."""

        def edited():
            now = next(m for m in self.thread(message) if m["ts"] == message["ts"])
            return words in text_of(now) and now

        return await self.slack.until(edited)

    async def whisper(self, words, user="UALICE"):
        notes = self.slack.ephemerals
        return await self.slack.until(
            lambda: next((n for n in notes(user) if words in text_of(n)), None)
        )

    async def stop_button(self, message):
        return await self.slack.until(lambda: (p := self.progress(message)) and buttons_of(p) and p)

    async def idle(self):
        async def is_idle():
            return not await self.bot.ledger.threads_with_work(float("inf"))

        await self.slack.until(is_idle)


def _key(message):
    return message.get("metadata", {}).get("event_payload", {}).get("key", "")
