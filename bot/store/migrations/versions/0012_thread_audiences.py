"""The audiences that each thread was allowed. Those that exist were allowed any."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table(
        "thread_audiences",
        sa.Column("thread", sa.Text, nullable=False),
        sa.Column("audience", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("thread", "audience"),
    )
    op.execute("INSERT INTO thread_audiences (thread, audience) SELECT id, '*' FROM threads")
