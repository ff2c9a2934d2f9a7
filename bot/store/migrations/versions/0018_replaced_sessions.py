"""A session that was synced from Strava keeps the person's own copy that it replaced."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.add_column("coach_activities", sa.Column("replaced", sa.JSON))
