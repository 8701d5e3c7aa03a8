"""Compressed events, and an index of their words."""

import zlib

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    with op.batch_alter_table("event") as table:
        table.alter_column("data", type_=sa.LargeBinary, existing_nullable=False)
    driver = op.get_bind().connection.driver_connection
    assert driver
    driver.create_function("compressed", 1, zlib.compress)
    op.execute("UPDATE event SET data = compressed(data)")

    op.create_table(
        "passage",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column(
            "session_id",
            sa.String,
            sa.ForeignKey("session.id", ondelete="CASCADE"),
            nullable=False,
            index=True,
        ),
        sa.Column("step", sa.Integer),
    )
    op.execute("CREATE VIRTUAL TABLE words USING fts5(text, detail=none, columnsize=0)")
    op.execute("INSERT INTO passage (id, session_id) SELECT rowid, id FROM session")
    op.execute("INSERT INTO words (rowid, text) SELECT rowid, id || ' ' || task FROM session")
