"""How each suite reads its files, and the older runs that a decision was held against."""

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
    op.create_table(
        "decision_anchor",
        sa.Column("decision_id", sa.Integer, nullable=False, autoincrement=False),
        sa.Column("run_id", sa.Integer, nullable=False, autoincrement=False),
        sa.PrimaryKeyConstraint("decision_id", "run_id", name="pk_decision_anchor"),
        sa.ForeignKeyConstraint(
            ["decision_id"], ["decision.id"], name="fk_decision_anchor_decision_id"
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.id"], name="fk_decision_anchor_run_id"),
        sqlite_with_rowid=False,
    )
    for table in ("suite_reading", "decision_anchor"):
        _make_append_only(table)


def _make_append_only(table: str) -> None:
    events = ["UPDATE", "DELETE"]
    refuse = "BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END"
    if op.get_bind().dialect.name != "sqlite":
        events, refuse = [*events, "TRUNCATE"], "EXECUTE FUNCTION ledger_refuse()"
    for event in events:
        each = "" if event == "TRUNCATE" else "FOR EACH ROW"
        op.execute(
            f"CREATE TRIGGER {table}_no_{event.lower()} BEFORE {event} ON {table} {each} {refuse}"
        )
