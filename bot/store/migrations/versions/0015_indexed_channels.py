"""The copy of the indexed channels' messages."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.create_table(
        "indexed_channels",
        sa.Column("channel", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("wholly_scanned_at", sa.Double, nullable=False),
        sa.Column("scanned_at", sa.Double, nullable=False),
    )
    op.create_table(
        "channel_messages",
        sa.Column("channel", sa.Text, primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("parent", sa.Text, nullable=False),
        sa.Column("last_reply_at", sa.Double, nullable=False),
        sa.Column("replies", sa.Integer, nullable=False),
        sa.Column("edited_at", sa.Double, nullable=False),
        sa.Column("started_at", sa.Double, nullable=False),
        sa.Column("seen_at", sa.Double, nullable=False),
        sa.Column("is_deleted", sa.Boolean, nullable=False),
        sa.Column("is_lost", sa.Boolean, nullable=False),
    )
    op.create_index("channel_messages_started", "channel_messages", ["channel", "started_at"])
    op.create_index("channel_messages_lost", "channel_messages", ["is_lost"])
    op.create_table(
        "channel_threads",
        sa.Column("channel", sa.Text, primary_key=True),
        sa.Column("started_at", sa.Double, primary_key=True),
        sa.Column("last_reply_at", sa.Double, nullable=False),
        sa.Column("replies", sa.Integer, nullable=False),
        sa.Column("read_at", sa.Double, nullable=False),
    )
    op.create_table(
        "forgotten_authors",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("forgotten_at", sa.Double, nullable=False),
    )
