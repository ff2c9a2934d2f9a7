"""When the bot last heard Slack, so that it can catch up after an outage."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.create_table(
        "listening",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("heard_at", sa.Double, nullable=False),
        sa.Column("outage_start", sa.Double),
        sa.Column("outage_end", sa.Double),
        sa.Column("claimed_at", sa.Double, nullable=False),
    )
