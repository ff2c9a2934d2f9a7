"""Where each moved or renamed thing lives now.

A key is an old `module` or `module:name`, and its value is the new one in the same form. A line for
a name wins over the line for its module.
"""

MOVED: dict[str, str] = {
    "bot.listeners.messages:FILE_FACTS": "bot.slack.reading:FILE_FACTS",
    "bot.sandbox.together": "bot.sandbox.launch",
    "bot.sandbox.wire:Refused": "bot.sandbox.wire:ApiError",
    "bot.slack.api:Limited": "bot.slack.api:RateLimited",
    "bot.slack.api:Refused": "bot.slack.api:SlackRefused",
    "bot.store.faults:Lapsed": "bot.store.faults:LeaseExpired",
    "bot.store.threads:Known": "bot.store.threads:ThreadRecord",
    "bot.turns.asking:retry": "bot.turns.retrying:retry",
    "bot.turns.attaching:Taken": "bot.turns.attaching:ReadAttachments",
    "bot.turns.attaching:take": "bot.turns.attaching:read_attachments",
    "bot.turns.deciding:clear_the_way": "bot.turns.deciding:close_overtaken_pause",
    "bot.turns.ending": "bot.domain.ending",
    "bot.turns.kinds": "bot.domain.kinds",
    "bot.turns.listening": "bot.turns.earlier_messages",
    "bot.turns.listening:Heard": "bot.turns.earlier_messages:EarlierMessages",
    "bot.turns.listening:catch_up": "bot.turns.earlier_messages:read_earlier_messages",
    "bot.turns.rush": "bot.turns.backpressure",
    "bot.turns.rush:Rush": "bot.turns.backpressure:Backpressure",
    "bot.turns.schedule": "bot.domain.schedule",
    "graphs.citations.check:doubtful": "graphs.compat.doubtful:doubtful",
    "graphs.coach.cues": "graphs.compat.coach",
    "graphs.coach.cues:Agent": "graphs.coach.request:Agent",
    "graphs.coach.cues:SEE_A_PROFESSIONAL": "graphs.coach.pain:SEE_A_PROFESSIONAL",
    "graphs.coach.cues:is_about_training": "graphs.coach.phrases:is_about_training",
    "graphs.coach.cues:mentions_pain": "graphs.coach.pain:mentions_pain",
    "graphs.coach.cues:sport_in": "graphs.coach.phrases:sport_in",
    "graphs.coach.data:Figures": "graphs.coach.request:Figures",
    "graphs.coach.importing.typed:read_sessions": "graphs.compat.coach:read_sessions",
    "graphs.coach.importing.typed:reports": "graphs.compat.coach:reports",
    "graphs.coach.importing.typed:written_date": "graphs.coach.days:written_date",
    "graphs.coach.supervising:NextAgent": "graphs.compat.coach:NextAgent",
    "graphs.models.client:connect": "graphs.models.providers:connect",
    "graphs.research.markup": "graphs.citations.markup",
    "graphs.timeline.pictures": "graphs.pictures",
    "graphs.timeline.rehearsal": "graphs.timeline.account",
    "graphs.timeline.rehearsal:Rehearsed": "graphs.compat.rehearsal:Rehearsed",
}
