"""Threads, turns and all that belongs to them."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "files",
        sa.Column("thread", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("layout", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("thread", "id"),
    )
    op.create_table(
        "pauses",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("thread", sa.Text, nullable=False),
        sa.Column("asker", sa.Text, nullable=False),
        sa.Column("waiting", sa.JSON, nullable=False),
        sa.Column("closed_by", sa.Text),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_pauses_thread", "pauses", ["thread"])
    op.create_table(
        "posts",
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("thread", sa.Text, nullable=False),
        sa.Column("channel", sa.Text, nullable=False),
        sa.Column("ts", sa.Text),
        sa.Column("last_edit", sa.JSON),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_index("ix_posts_thread", "posts", ["thread"])
    op.create_table(
        "threads",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("updated_at", sa.Double, nullable=False),
        sa.Column("read_ts", sa.Text),
        sa.Column("unheard_ts", sa.Text),
        sa.Column("family", sa.Text),
        sa.Column("breakpoints", sa.JSON),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_threads_family", "threads", ["family"])
    op.create_index("ix_threads_owner", "threads", ["owner"])
    op.create_table(
        "turns",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("thread", sa.Text, nullable=False),
        sa.Column("person", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("once", sa.Text),
        sa.Column("request", sa.JSON, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("attempts", sa.Integer, server_default="0", nullable=False),
        sa.Column("marked", sa.Boolean, nullable=False),
        sa.Column("stopped_by", sa.Text),
        sa.Column("stop", sa.Text),
        sa.Column("ending", sa.JSON),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("once"),
    )
    op.create_index("ix_turns_person_at", "turns", ["person", "at"])
    op.create_index("ix_turns_state", "turns", ["state"])
    op.create_index("ix_turns_thread_state", "turns", ["thread", "state"])
    op.create_table(
        "usage",
        sa.Column("day", sa.Text, nullable=False),
        sa.Column("person", sa.Text, nullable=False),
        sa.Column("turns", sa.Integer, nullable=False),
        sa.Column("model_calls", sa.Integer, nullable=False),
        sa.Column("tokens", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("day", "person"),
    )
    op.create_table(
        "voices",
        sa.Column("thread", sa.Text, nullable=False),
        sa.Column("person", sa.Text, nullable=False),
        sa.Column("addressed_bot", sa.Boolean, nullable=False),
        sa.Column("last_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("thread", "person"),
    )
    op.create_table(
        "votes",
        sa.Column("turn", sa.Text, nullable=False),
        sa.Column("person", sa.Text, nullable=False),
        sa.Column("thread", sa.Text, nullable=False),
        sa.Column("helpful", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("turn", "person"),
    )
    op.create_index("ix_votes_thread", "votes", ["thread"])
    op.create_table(
        "watches",
        sa.Column("thread", sa.Text, nullable=False),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("question", sa.Text, nullable=False),
        sa.Column("schedule", sa.JSON, nullable=False),
        sa.Column("due_at", sa.Double),
        sa.PrimaryKeyConstraint("thread"),
    )
    op.create_index("ix_watches_owner", "watches", ["owner"])
    op.create_table(
        "workers",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("seen_at", sa.Double, nullable=False),
        sa.Column("dead", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
