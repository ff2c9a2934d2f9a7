"""The coach's tables."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "coach_activities",
        sa.Column("person", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("started", sa.BigInteger, nullable=False),
        sa.Column("sport", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("metres", sa.Float, nullable=False),
        sa.Column("seconds", sa.Float, nullable=False),
        sa.Column("heart_rate", sa.Float),
        sa.PrimaryKeyConstraint("person", "key"),
    )
    op.create_index("coach_activities_by_start", "coach_activities", ["person", "started"])
    op.create_table(
        "coach_plans",
        sa.Column("person", sa.Text, nullable=False),
        sa.Column("number", sa.Integer, autoincrement=False, nullable=False),
        sa.Column("saved", sa.BigInteger, nullable=False),
        sa.Column("plan", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("person", "number"),
    )
    op.create_table(
        "coach_profiles",
        sa.Column("person", sa.Text, nullable=False),
        sa.Column("profile", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("person"),
    )
    op.create_table(
        "coach_strava_links",
        sa.Column("person", sa.Text, nullable=False),
        sa.Column("tokens", sa.Text, nullable=False),
        sa.Column("refreshing_until", sa.BigInteger, nullable=False),
        sa.Column("synced_to", sa.BigInteger, nullable=False),
        sa.Column("limited_until", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("person"),
    )
    op.create_table(
        "coach_strava_states",
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("person", sa.Text, nullable=False),
        sa.Column("expires", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("digest"),
    )
