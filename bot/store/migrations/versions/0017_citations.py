"""The pages that recent answers rest on, and how far recurring work has come."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.create_table(
        "citations",
        sa.Column("turn", sa.Text, primary_key=True),
        sa.Column("url", sa.Text, primary_key=True, index=True),
        sa.Column("thread", sa.Text, nullable=False, index=True),
        sa.Column("asked_at", sa.Double, nullable=False),
        sa.Column("changed", sa.BigInteger, nullable=False),
        sa.Column("checked", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "cursors",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("at", sa.Double, nullable=False),
    )
