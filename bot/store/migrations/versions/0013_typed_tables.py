"""A file's tables as they were read, and the workbook that they came from."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("files", sa.Column("tables", sa.LargeBinary))
    op.add_column("files", sa.Column("workbook", sa.LargeBinary))
