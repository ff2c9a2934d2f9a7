"""Recorded prompts, and a lasting number for each fork."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "prompt_pieces",
        sa.Column("thread", sa.Text, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.add_column("threads", sa.Column("branch", sa.Integer))
    # Within a channel, thread ids sort by time.
    op.execute(
        "UPDATE threads SET branch = (SELECT count(*) FROM threads AS older"
        " WHERE older.family = threads.family AND older.id <= threads.id)"
        " WHERE family IS NOT NULL"
    )
