"""Two people ask, edit, correct, stop, retry, decide, fork and restart in any order.

The checks read what Slack shows, and take from the ledger only the list of turns. Every question
has a number of its own, which its card and its answer repeat.
"""

import asyncio
import re
import shutil
import sqlite3
import tempfile
from collections import Counter
from contextlib import AsyncExitStack, closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from bot.domain.kinds import Ask, Begin, Decide, Retry
from bot.domain.lifecycle import Stage
from bot.domain.thread import Thread
from bot.sandbox.reading import buttons_of, text_of
from bot.slack.api import SlackApi
from bot.slack.outbox import key_of
from bot.turns import progress
from graphs.tools.arithmetic import tools as arithmetic
from tests.bot.office import BOT, open_office
from tests.servers.model import Call, Refuse, Slow

FIRST_NUMBER = 7000
NUMBER = re.compile(r"(?<![\d.])7,?0\d\d(?![\d.])")
people = st.sampled_from(["UALICE", "UBOB"])
questions = st.tuples(st.sampled_from(["Multiply", "Echo"]), st.booleans())  # and whether it fails
picks = st.integers(0, 5)  # counted back from the newest, so any value fits any state


class People(RuleBasedStateMachine):
    """Rules do not wait for the bot, so what they do overlaps with what it is doing."""

    installed: Path

    def __init__(self):
        super().__init__()
        self.runner, self.stack = asyncio.Runner(), AsyncExitStack()
        self.latency, self.runs, self.failing = 0, Counter(), set()
        self.askers, self.sent = {}, {}  # by a question's number
        self.threads, self.seen_buttons = [], {}
        self.corrected = {}  # the turn that took each message as a correction

    @initialize(approvers=st.sampled_from(["", "UBOB"]), first=questions, second=questions)
    def start(self, approvers, first, second):
        """With a question from each, so that every run has something to mix up."""
        self.approvers = approvers
        self.runner.run(self._open(approvers))
        self.ask("UALICE", 0, first, is_late_twin=True)
        self.ask("UBOB", 0, second, is_late_twin=False)

    @rule(who=people, pick=picks, question=questions, is_late_twin=st.booleans())
    def ask(self, who, pick, question, is_late_twin):
        verb, fails = question
        number = FIRST_NUMBER + len(self.askers)
        self.askers[number] = who
        self.failing |= {number} if fails else set()
        self.sent[number] = self._say(who, pick, f"{verb} {number}", is_late_twin)

    @rule(who=people, pick=picks, question=questions, by_edit=st.booleans())
    def ask_and_correct(self, who, pick, question, by_edit):
        """The correction keeps the number, so it is about the same question even if it is late."""
        self.ask(who, pick, question, is_late_twin=False)
        number = FIRST_NUMBER + len(self.askers) - 1
        asked = self.sent[number]
        if by_edit:
            self.runner.run(self.office.slack.edit(asked, f"{asked['text']} please"))
        else:
            saying = self.office.mention(f"{question[0]} {number} please", asked, user=who)
            self.sent[-number] = self.runner.run(saying)

    @rule(who=people, forker=people, ways=st.lists(st.booleans(), min_size=1, max_size=3))
    def change_at_the_card_and_fork(self, who, forker, ways):
        """Each edit or correction adds a "please", and the card multiplies by their count."""
        self.runner.run(self._decide_everything())
        self.ask(who, 0, ("Multiply", False), is_late_twin=False)
        number = FIRST_NUMBER + len(self.askers) - 1
        asked = self.sent[number]
        for count, by_edit in enumerate(ways, 1):
            self.runner.run(self.office.idle())
            words = f"Multiply {number}{' please' * count}"
            if by_edit:
                self.runner.run(self.office.slack.edit(asked, f"{BOT} {words}"))
            else:
                saying = self.office.mention(words, asked, user=who)
                self.sent[number, count] = self.runner.run(saying)
        self.runner.run(self.office.idle())
        self.runner.run(self.office.mention("fork", asked, user=forker))
        self.runner.run(self.office.idle())
        cards = self.runner.run(self.office.bot.pauses.open_for(None))
        factors = [card.waiting.pause.arguments for card in cards]
        assert factors == [{"a": number, "b": 1 + len(ways)}] * 2

    @rule(who=people, pick=picks, word=st.sampled_from(["retry", "stop", "fork", "help"]))
    def say(self, who, pick, word):
        self._say(who, pick, word, is_late_twin=True)

    @rule(who=people, pick=picks, other=people, question=questions)
    def stop_and_retry(self, who, pick, other, question):
        """Hypothesis leaves rules out at random, so the usual sequences are rules too."""
        self.ask(other, pick, question, is_late_twin=False)
        self.say(who, pick, "stop")
        self.say(who, pick, "retry")

    @rule(who=people, other=people, question=questions, clicks=st.integers(1, 2))
    def ask_and_click(self, who, other, question, clicks):
        self.ask(who, 0, question, is_late_twin=False)
        self.runner.run(self.office.idle())
        self.click(other, 0, clicks)

    @rule(who=people, pick=picks, clicks=st.integers(1, 2))
    def click(self, who, pick, clicks):
        """Also on a button that Slack no longer shows, as from a stale window."""
        self.wait(0.05)
        if buttons := list(self.seen_buttons.items()):
            (_, label), message = buttons[-1 - pick % len(buttons)]
            self.runner.run(self._click(message, label, who, clicks))

    @rule(seconds=st.sampled_from([0.01, 0.1]))
    def wait(self, seconds):
        self.runner.run(asyncio.sleep(seconds))
        for message in self.office.slack.messages():
            for label in {"Approve", "Retry", "Stop"}.intersection(buttons_of(message)):
                self.seen_buttons.setdefault((message["ts"], label), message)
            if "bot_id" in message and _root(message) == message["ts"]:
                self.threads += [] if message["ts"] in self.threads else [message["ts"]]

    @rule(seconds=st.sampled_from([0, 0.02, 0.1]))
    def slow_slack(self, seconds):
        self.latency = seconds

    @rule()
    def restart(self):
        self.runner.run(self.office.restart())

    @rule(who=people, pick=picks)
    def read(self, who, pick):
        """Reading changes nothing."""

        async def reading():
            await self.office.idle()
            before = self._stored()
            asked = await self.office.mention("history", self._thread(pick), user=who)
            history = await self.office.reply_to(asked)
            if "Open" in buttons_of(history):
                await self.office.open(history, "Open", who)
                await self.office.slack.close_modal(who, everything=True)
            assert self._stored() == before

        self.runner.run(reading())

    def teardown(self):
        try:
            if hasattr(self, "office"):
                self.runner.run(self._settle_and_check())
        finally:
            self.runner.run(self.stack.aclose())
            self.runner.close()

    async def _decide_everything(self):
        office = self.office
        await office.idle()
        while cards := await office.bot.pauses.open_for(None):
            card = self._shown()[f"{cards[0].id}/reply/0"]
            await self._click(card, "Approve", cards[0].asker, 1)
            await office.idle()

    async def _settle_and_check(self):
        office, self.latency = self.office, 0
        await self._decide_everything()
        await office.slack.until(
            lambda: not any({"Stop", "Approve"} & {*buttons_of(m)} for m in office.slack.messages())
        )
        keys = [key for message in office.slack.messages() if (key := key_of(message))]
        assert len(keys) == len(set(keys)), "something was posted twice"

        shown, turns = self._shown(), {}
        for ts in {_root(message) for message in office.slack.messages()}:
            thread = Thread(team=office.bot.me.team, channel="CGENERAL", ts=ts)
            for record in await office.bot.ledger.latest_in(thread, 1000):
                assert record.stage is Stage.DONE
                turns[record.turn.id] = record.turn
                if record.ending and record.ending.corrected:
                    self.corrected[record.turn.id] = record.ending.corrected
        asked = {turn.at for turn in turns.values() if isinstance(turn, Ask) and not turn.edits}
        assert asked == {message["ts"] for message in self.sent.values()}
        approved = Counter()
        for turn in turns.values():
            ending = shown.get(f"{turn.id}/reply/0")
            if taker := turns.get(self.corrected.get(turn.id)):
                assert taker.asker == turn.asker
                assert self._number_of(taker, turns, shown) in (None, *_numbers(turn.text))
                assert not ending or "Stopped" in text_of(ending), "a correction was also answered"
            elif isinstance(turn, Ask | Retry | Begin):
                assert ending, f"{turn.kind} has no ending"
            if ending:
                self._check_ending(turn, text_of(ending), turns, shown)
                if "pproved by" in text_of(ending):
                    approved.update(_numbers(text_of(ending)))
        assert self.runs <= approved, "a tool ran more often than it was approved"

    def _check_ending(self, turn, text, turns, shown):
        """It is about its own question, and only the owner or an approver decided or stopped it."""
        assert "went wrong" not in text
        if (number := self._number_of(turn, turns, shown)) is None:
            return
        assert _numbers(text) <= {number}
        is_fork = any(isinstance(t, Begin) and t.thread == turn.thread for t in turns.values())
        if not is_fork or isinstance(turn, Ask):  # a fork belongs to the person who made it
            owner = self.askers[number]
            assert turn.asker == owner
            deciders = re.findall(r"(?:pproved by|Stopped by|Not approved:) <@(\w+)>", text)
            assert set(deciders) <= {owner, self.approvers}

    def _number_of(self, turn, turns, shown):
        """The question that a turn is about, where the test can tell."""
        match turn:
            case Ask():
                return min(_numbers(turn.text))
            case Decide(pause=earlier):
                return min(_numbers(text_of(shown[f"{earlier}/reply/0"])))
            case Retry(failed=earlier) if earlier:
                return self._number_of(turns[earlier], turns, shown)
            case Retry():
                own = [t for t in turns.values() if (t.thread, t.asker) == (turn.thread, turn.user)]
                before = [
                    t for t in own if float(t.at) < float(turn.at) and t.id not in self.corrected
                ]
                requests = [t for t in before if t.kind in ("ask", "retry", "fork")]
                if requests:
                    return self._number_of(max(requests, key=lambda t: t.at), turns, shown)
        return None

    async def _open(self, approvers):
        folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        shutil.copytree(self.installed, folder / "data")
        patch = self.stack.enter_context(pytest.MonkeyPatch.context())
        once, apply = SlackApi.once, arithmetic._apply

        async def late(api, method, **arguments):
            await asyncio.sleep(self.latency / 2)
            response = await once(api, method, **arguments)
            await asyncio.sleep(self.latency / 2)
            return response

        patch.setattr(SlackApi, "once", late)
        patch.setattr(arithmetic, "_apply", lambda a, *b: self.runs.update([a]) or apply(a, *b))
        patch.setattr(progress, "QUIET_SECONDS", 0.03)
        self.office = await self.stack.enter_async_context(
            open_office(folder, approve_tools="multiply", approvers=approvers, max_queued_turns=99)
        )
        self.office.model.respond = self._respond
        self.office.model.asides.clear()
        await self.office.start()

    def _respond(self, request):
        if request.schema == "Rereading":
            running, *_, new = re.findall(r"(?:question|message):\n(.*)", request.last)
            return {"corrects": _numbers(running) == _numbers(new), "question": new}
        if request.last_role == "tool":
            return f"The tool said: {request.last}"
        verb, number, pleas = re.findall(r"(Multiply|Echo) (\d+)(.*)", request.last)[-1]
        if int(number) in self.failing:
            self.failing.remove(int(number))
            return Refuse(401)
        call = Call("multiply", a=int(number), b=1 + pleas.count("please"))
        return Slow(call if verb == "Multiply" else number, 0.05)

    def _say(self, who, pick, text, is_late_twin):
        async def saying():
            under = self._thread(pick) if self.threads else None
            message = await self.office.mention(text, under, user=who)
            if is_late_twin:
                await self.office.slack.send_event(message | {"type": "message"}, retry=1)
            return message

        message = self.runner.run(saying())
        self.threads = self.threads or [message["ts"]]
        return message

    async def _click(self, message, label, who, clicks):
        await asyncio.gather(*(self.office.slack.click(message, label, who) for _ in range(clicks)))

    def _thread(self, pick):
        return {"channel": "CGENERAL", "ts": self.threads[-1 - pick % len(self.threads)]}

    def _shown(self):
        return {key_of(message): message for message in self.office.slack.messages()}

    def _stored(self):
        rows = [len(self.office.model.requests), dict(self.runs)]
        for file, tables in [("checkpoints", "checkpoints writes"), ("footnote", "turns pauses")]:
            with closing(sqlite3.connect(self.office.settings["data_dir"] / f"{file}.db")) as db:
                rows += [db.execute(f"SELECT * FROM {name}").fetchall() for name in tables.split()]
        return rows


def _root(message):
    return message.get("thread_ts", message["ts"])


def _numbers(text):
    return {int(found.replace(",", "")) for found in NUMBER.findall(text)}


@pytest.mark.parametrize(
    ("number", "examples"),
    [(0, 2), *(pytest.param(n, 8, marks=pytest.mark.slow) for n in (1, 2, 3))],
)
def test_every_request_ends_once_with_its_own_answer(installed, monkeypatch, number, examples):
    monkeypatch.setattr(People, "installed", installed, raising=False)
    limits = settings(
        max_examples=examples,
        stateful_step_count=12,
        deadline=None,
        database=None,
        phases=[Phase.generate],  # shrinking needs a run to repeat exactly, and timing does not
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(number)(lambda: People()), settings=limits)
