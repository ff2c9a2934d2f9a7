"""Where each moved or renamed thing lives now.

A key is an old `module` or `module:name`, and its value is the new one in the same form. A line for
a name wins over the line for its module.
"""

MOVED: dict[str, str] = {
    "bot.store.faults:Lapsed": "bot.store.faults:LeaseExpired",
    "bot.store.threads:Known": "bot.store.threads:ThreadRecord",
    "bot.turns.ending": "bot.domain.ending",
    "bot.turns.kinds": "bot.domain.kinds",
    "bot.turns.rush": "bot.turns.backpressure",
    "bot.turns.rush:Rush": "bot.turns.backpressure:Backpressure",
    "bot.turns.schedule": "bot.domain.schedule",
}
