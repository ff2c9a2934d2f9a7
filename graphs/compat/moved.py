"""Where each moved or renamed thing lives now.

A key is an old `module` or `module:name`, and its value is the new one in the same form. A line for
a name wins over the line for its module.
"""

MOVED: dict[str, str] = {
    "graphs.citations.check:doubtful": "graphs.compat.doubtful:doubtful",
    "graphs.research.markup": "graphs.citations.markup",
    "bot.sandbox.together": "bot.sandbox.launch",
    "bot.sandbox.wire:Refused": "bot.sandbox.wire:ApiError",
    "bot.slack.api:Limited": "bot.slack.api:RateLimited",
    "bot.slack.api:Refused": "bot.slack.api:SlackRefused",
    "bot.store.faults:Lapsed": "bot.store.faults:LeaseExpired",
    "bot.store.threads:Known": "bot.store.threads:ThreadRecord",
    "bot.turns.attaching:Taken": "bot.turns.attaching:ReadAttachments",
    "bot.turns.attaching:take": "bot.turns.attaching:read_attachments",
    "bot.turns.ending": "bot.domain.ending",
    "bot.turns.kinds": "bot.domain.kinds",
    "bot.turns.listening": "bot.turns.earlier_messages",
    "bot.turns.listening:Heard": "bot.turns.earlier_messages:EarlierMessages",
    "bot.turns.listening:catch_up": "bot.turns.earlier_messages:read_earlier_messages",
    "bot.turns.rush": "bot.turns.backpressure",
    "bot.turns.rush:Rush": "bot.turns.backpressure:Backpressure",
    "bot.turns.schedule": "bot.domain.schedule",
}
