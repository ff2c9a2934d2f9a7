"""Channels with a little made-up history, so that a newcomer has something to ask about."""

import time
from pathlib import Path
from typing import NamedTuple

from bot.sandbox.wire import BOT_USER_ID, TEAM_ID
from bot.sandbox.workspace import LocalChannel, LocalWorkspace

ALICE, BOB = "UALICE", "UBOB"
EXAMPLE_SOURCES = Path(__file__).with_name("examples") / "sources.yml"


class _Said(NamedTuple):
    hours_ago: float
    user: str
    text: str
    is_reply: bool = False  # to the last line that is not one


_LAUNCH = (
    _Said(146, ALICE, "We need to settle the launch date for the mobile app: 3 March or 10 March?"),
    _Said(145, BOB, "App Store review took six days last time, so 3 March leaves no slack.", True),
    _Said(144, ALICE, "Decided: the launch date is 10 March. I will tell support.", True),
    _Said(98, BOB, "The staging deploy fails with `ECONNRESET` while it uploads the assets."),
    _Said(97, ALICE, "I hit that too. The proxy drops uploads after 30 seconds.", True),
    _Said(96, BOB, "Fixed ECONNRESET by setting `UPLOAD_TIMEOUT=120` on the proxy.", True),
    _Said(51, ALICE, "Pricing is agreed: $8 a month, with a 14-day free trial."),
    _Said(27, BOB, "The beta has 412 testers, and 96% of their sessions end without a crash."),
    _Said(4, ALICE, "Still open: who writes the press release? I need a name by Friday."),
)
_BUDGET = (
    _Said(120, ALICE, "The advertising budget for the launch is capped at $40,000."),
    _Said(30, ALICE, "The agency quoted $12,500 for the launch video. I have not accepted yet."),
)
_WEEK = 7 * 24
_HELP = (
    _Said(30 * _WEEK, BOB, "Is the office VPN down for anyone else?"),
    _Said(30 * _WEEK - 0.05, ALICE, "yes"),
    _Said(30 * _WEEK - 0.1, ALICE, "Its certificate expired. vpn2.example.com still works."),
    _Said(14 * _WEEK, BOB, "The nightly export dies with `SQLSTATE 53200`. Has anyone seen that?"),
    _Said(14 * _WEEK - 1, ALICE, "It ran out of lock slots, as it opens every partition.", True),
    _Said(14 * _WEEK - 2, BOB, "Fixed SQLSTATE 53200 with `max_locks_per_transaction=256`.", True),
)
HELP_DESK, HELP_DESK_OWNER = "CASKIT", BOB
_ASK_IT = (
    _Said(75, ALICE, "How do I connect to the second-floor printer?"),
    _Said(74, BOB, "Add the printer at print2.example.com, and tap your badge to print.", True),
)


def add_example_channels(workspace: LocalWorkspace) -> None:
    """Add each example channel, unless an earlier start saved it."""
    everyone, few = [BOT_USER_ID, ALICE, BOB], [BOT_USER_ID, ALICE]
    launch = LocalChannel("CLAUNCH", "launch", everyone, purpose="Shipping the mobile app.")
    budget = LocalChannel(
        "CBUDGET", "budget", few, private=True, purpose="Private: Bob is not here."
    )
    support = LocalChannel("CHELP", "help", [*everyone], purpose="Indexed: all of it is searched.")
    desk = LocalChannel(HELP_DESK, "ask-it", [*everyone], purpose="A help channel that Bob owns.")
    for channel, lines in ((launch, _LAUNCH), (budget, _BUDGET), (support, _HELP), (desk, _ASK_IT)):
        if channel.id in workspace.channels:
            continue
        workspace.channels[channel.id] = channel
        parent = ""
        for line in lines:
            ts = f"{time.time() - line.hours_ago * 3600:.6f}"
            said = {"ts": ts, "user": line.user, "team": TEAM_ID, "text": line.text}
            workspace.post(channel.id, said | ({"thread_ts": parent} if line.is_reply else {}))
            parent = parent if line.is_reply else ts
