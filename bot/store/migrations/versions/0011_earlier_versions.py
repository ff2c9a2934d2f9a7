"""A file that is sent again keeps its earlier version, and a typed session names its request."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("files", sa.Column("replaced_by", sa.Text))
    op.add_column("coach_log_order", sa.Column("request", sa.Text))
