"""The bot's own tables. A change here needs a new file in `migrations/versions`.

Times are seconds since the epoch. A `ts` is Slack's message timestamp.
"""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Index, Integer, Table, Text, false

from graphs.resources.database import metadata

threads = Table(
    "threads",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, nullable=False, index=True),
    Column("title", Text, nullable=False),
    Column("updated_at", Double, nullable=False),
    Column("read_ts", Text),  # the graph knows the thread's messages up to here
    Column("unheard_ts", Text),  # the last message that was not for the bot
    Column("family", Text, index=True),  # in a fork: the thread that all its branches stem from
    Column("branch", Integer),  # in a fork: its number in the family, from 1
    Column("breakpoints", JSON(none_as_null=True)),
)

# Who has spoken in a thread that the bot is in, which decides who needs no mention.
voices = Table(
    "voices",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("person", Text, primary_key=True),
    Column("addressed_bot", Boolean, nullable=False),
    Column("last_at", Double, nullable=False),
)

turns = Table(
    "turns",
    metadata,
    Column("id", Text, primary_key=True),
    Column("thread", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("once", Text, unique=True),
    Column("request", JSON, nullable=False),
    Column("state", Text, nullable=False, index=True),  # queued, running, held or done
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("marked", Boolean, nullable=False),
    Column("stopped_by", Text),
    Column("stop", Text),  # the id of the stop word that ended it
    Column("ending", JSON(none_as_null=True)),
    Column("created_at", Double, nullable=False),
    Column("offers", Integer, nullable=False, server_default="0"),  # how many it has in `offers`
    Column("offered_away", Boolean, nullable=False, server_default=false()),  # to another thread
    Index("ix_turns_thread_state", "thread", "state"),
    Index("ix_turns_person_at", "person", "at"),
)

# Each message that may correct a turn. See `bot.store.offers`.
offers = Table(
    "offers",
    metadata,
    Column("turn", Text, primary_key=True),
    Column("message", Text, primary_key=True),  # the id of its own turn
    Column("thread", Text, nullable=False, index=True),  # that of `turn`
    Column("read_at", Double),
    Column("correction", JSON(none_as_null=True)),  # null if it is unread, or corrects nothing
)

# What is acked, but waits for a slow Slack before it can become a turn.
inbox = Table(
    "inbox",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("ts", Text, primary_key=True),
    Column("kind", Text, primary_key=True),  # message, app_mention or request
    Column("person", Text, nullable=False),
    Column("event", JSON, nullable=False),
    Column("created_at", Double, nullable=False),
)

pauses = Table(
    "pauses",
    metadata,
    Column("id", Text, primary_key=True),  # the turn that paused
    Column("thread", Text, nullable=False, index=True),
    Column("asker", Text, nullable=False),
    Column("waiting", JSON, nullable=False),
    Column("closed_by", Text),  # the turn that decided or overtook it
    Column("created_at", Double, nullable=False),
)

# What the outbox has sent. A row without a `ts` may or may not have reached Slack.
posts = Table(
    "posts",
    metadata,
    Column("key", Text, primary_key=True),
    Column("thread", Text, nullable=False, index=True),
    Column("channel", Text, nullable=False),
    Column("ts", Text),
    Column("last_edit", JSON(none_as_null=True)),  # still owed to Slack; {} means delete
    Column("created_at", Double, nullable=False),
)

usage = Table(
    "usage",
    metadata,
    Column("day", Text, primary_key=True),  # ISO, in UTC
    Column("person", Text, primary_key=True),
    Column("turns", Integer, nullable=False),
    Column("model_calls", Integer, nullable=False),
    Column("tokens", BigInteger, nullable=False),
)

votes = Table(
    "votes",
    metadata,
    Column("turn", Text, primary_key=True),
    Column("person", Text, primary_key=True),
    Column("thread", Text, nullable=False, index=True),
    Column("helpful", Boolean, nullable=False),
    Column("reason", Text),  # never kept for a DM
    Column("voted_at", Double),  # null for a vote from release 0.1
)

# See `bot.store.helpdesk`.
help_questions = Table(
    "help_questions",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("channel", Text, nullable=False, index=True),
    Column("asker", Text, nullable=False),
    Column("asked_at", Double, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("summary", Text, nullable=False),
    Column("theme", Text, nullable=False),
    Column("owner", Text, nullable=False),
    Column("is_taken_over", Boolean, nullable=False),
)

# See `bot.store.citations`.
citations = Table(
    "citations",
    metadata,
    Column("turn", Text, primary_key=True),
    Column("url", Text, primary_key=True, index=True),
    Column("thread", Text, nullable=False, index=True),
    Column("asked_at", Double, nullable=False),
    Column("changed", BigInteger, nullable=False),
    Column("checked", BigInteger, nullable=False),
)

cursors = Table(
    "cursors",
    metadata,
    Column("name", Text, primary_key=True),
    Column("at", Double, nullable=False),
)

watches = Table(
    "watches",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("owner", Text, nullable=False, index=True),
    Column("question", Text, nullable=False),
    Column("schedule", JSON, nullable=False),
    Column("due_at", Double),  # null while paused
)

# One row. See `bot.store.outages`.
listening = Table(
    "listening",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("heard_at", Double, nullable=False),
    Column("outage_start", Double),  # null once it has been caught up on
    Column("outage_end", Double),
    Column("claimed_at", Double, nullable=False),
)

workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("seen_at", Double, nullable=False),  # by the database's clock
    Column("dead", Boolean, nullable=False),
)
