"""The bot's own tables. A change here needs a new file in `migrations/versions`.

Times are seconds since the epoch. A `ts` is Slack's message timestamp.
"""

from sqlalchemy import JSON, Boolean, Column, Double, Index, Integer, MetaData, Table, Text

metadata = MetaData()

threads = Table(
    "threads",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, nullable=False, index=True),
    Column("title", Text, nullable=False),
    Column("updated_at", Double, nullable=False),
)

# Who has spoken in a thread that the bot is in, which decides who needs no mention.
voices = Table(
    "voices",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("person", Text, primary_key=True),
    Column("addressed_bot", Boolean, nullable=False),
    Column("last_ts", Text, nullable=False),
)

turns = Table(
    "turns",
    metadata,
    Column("id", Text, primary_key=True),
    Column("thread", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("request", JSON, nullable=False),
    Column("state", Text, nullable=False),  # queued, running, held or done
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("stopped_by", Text),
    Column("ending", JSON(none_as_null=True)),
    Column("model_calls", Integer, nullable=False, server_default="0"),
    Column("input_tokens", Integer, nullable=False, server_default="0"),
    Column("output_tokens", Integer, nullable=False, server_default="0"),
    Column("created_at", Double, nullable=False),
    Index("ix_turns_thread_state", "thread", "state"),
    Index("ix_turns_person_created_at", "person", "created_at"),
)

pauses = Table(
    "pauses",
    metadata,
    Column("id", Text, primary_key=True),  # the turn that paused
    Column("thread", Text, nullable=False, index=True),
    Column("asker", Text, nullable=False),
    Column("waiting", JSON, nullable=False),
    Column("closed_by", Text),  # the turn that decided or overtook it
    Column("resumed", Boolean, nullable=False),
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
