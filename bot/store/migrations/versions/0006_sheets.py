"""A workbook's sheets as CSV, beside its text."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("files", sa.Column("sheets", sa.JSON))
