"""The messages that may correct a turn under way, and the corrections that were read in them."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("turns", sa.Column("offers", sa.Integer, nullable=False, server_default="0"))
    op.add_column(
        "turns", sa.Column("offered_away", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.create_table(
        "offers",
        sa.Column("turn", sa.Text, primary_key=True),
        sa.Column("message", sa.Text, primary_key=True),
        sa.Column("thread", sa.Text, nullable=False, index=True),
        sa.Column("read_at", sa.Double),
        sa.Column("correction", sa.JSON(none_as_null=True)),
    )
