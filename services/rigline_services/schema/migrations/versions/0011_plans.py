"""A training plan's name is unique only within its project."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    connection = op.get_bind()
    before = sa.Table("stages", sa.MetaData(), autoload_with=connection)
    rows = [
        {**row, "project": row["project"] or ""} for row in connection.execute(before.select()).mappings()
    ]
    op.drop_table("stages")
    stages = op.create_table(
        "stages",
        *(sa.Column(name, sa.UnicodeText, nullable=False) for name in ("plan", "name", "project")),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("next_stage", sa.UnicodeText),
        *(sa.Column(name, sa.JSON, nullable=False) for name in ("protocols", "definition")),
        sa.PrimaryKeyConstraint("plan", "name", "project", name="stages_key"),
    )
    op.bulk_insert(stages, rows)
