"""What each suite was told about how to read its files."""

import sqlalchemy as sa
from alembic import op

revision = "ledger_0002"
down_revision = "ledger_0001"


def upgrade() -> None:
    op.create_table(
        "suite_reading",
        sa.Column("suite_id", sa.Integer, nullable=False, autoincrement=False),
        sa.Column("number", sa.Integer, nullable=False, autoincrement=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("suite_id", "number", name="pk_suite_reading"),
        sa.ForeignKeyConstraint(["suite_id"], ["suite.id"], name="fk_suite_reading_suite_id"),
        sqlite_with_rowid=False,
    )
    events, refuse = (
        ["UPDATE", "DELETE"],
        "BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END",
    )
    if op.get_bind().dialect.name != "sqlite":
        events, refuse = [*events, "TRUNCATE"], "EXECUTE FUNCTION ledger_refuse()"
    for event in events:
        each = "" if event == "TRUNCATE" else "FOR EACH ROW"
        op.execute(
            f"CREATE TRIGGER suite_reading_no_{event.lower()} BEFORE {event} ON suite_reading "
            f"{each} {refuse}"
        )
