"""A file's tables as they were read, its original bytes, and who may see one that was made."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("files", sa.Column("tables", sa.LargeBinary))
    op.add_column("files", sa.Column("original", sa.LargeBinary))
    op.add_column("files", sa.Column("made_for", sa.JSON))
