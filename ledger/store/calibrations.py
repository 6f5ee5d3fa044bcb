"""Calibrations: labelled examples with the settings that a threshold is fitted under."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, select

from ledger.model.calibration import Example, FitSettings
from ledger.model.digests import digest_of, from_json, text_hash, to_json
from ledger.model.errors import LedgerError
from ledger.model.names import revision_label
from ledger.model.record import Record
from ledger.model.rows import CalibrationRows
from ledger.store import journal
from ledger.store import schema as t
from ledger.store.bulk import Batch, insert_row, record_of
from ledger.store.cases import case_keys
from ledger.store.suites import Version
from ledger.store.texts import TextWriter, read_texts


class Calibration(Record, frozen=True):
    key: int
    suite_key: int
    version_key: int
    name: str
    revision: int
    judge_version: str | None
    settings: str
    digest: str

    @property
    def label(self) -> str:
        return revision_label(self.name, self.revision)


def calibration_digest(judge: str | None, settings: str, examples: Sequence[Example]) -> str:
    rows = [
        (e.case_id, e.role, e.score, e.label, e.false_accept_cost, text_hash(e.answer))
        for e in sorted(examples, key=lambda example: example.case_id)
    ]
    return digest_of([judge, settings, rows])


def calibrations(connection: Connection, suite_key: int, *where: Any) -> list[Calibration]:
    query = select(t.calibration).where(t.calibration.c.suite_id == suite_key, *where)
    return [
        record_of(Calibration, row)
        for row in connection.execute(query.order_by(t.calibration.c.id))
    ]


def write_calibration(
    connection: Connection,
    version: Version,
    name: str,
    judge_version: str | None,
    settings: FitSettings,
    examples: Sequence[Example],
) -> Calibration:
    digest = calibration_digest(judge_version, to_json(settings), examples)
    earlier = calibrations(connection, version.suite_key, t.calibration.c.name == name)
    if earlier and earlier[-1].digest == digest:
        return earlier[-1]
    key = insert_row(
        connection,
        t.calibration,
        suite_id=version.suite_key,
        version_id=version.key,
        name=name,
        revision=earlier[-1].revision + 1 if earlier else 1,
        judge_version=judge_version,
        settings=to_json(settings),
        digest=digest,
    )
    batch = Batch(connection)
    texts = TextWriter(batch, version.suite_key)
    cases = case_keys(connection, version.suite_key, (example.case_id for example in examples))
    for e in examples:
        row = e.role, e.score, e.label, e.false_accept_cost, texts.add(e.answer)
        batch[t.labelled_example].extend((key, cases[e.case_id], version.key, *row))
    texts.finish(f"calibration {name}")
    journal.record(connection, "calibration", t.calibration.c.id == key)
    return calibrations(connection, version.suite_key, t.calibration.c.id == key)[0]


def read_examples(connection: Connection, calibration_key: int) -> list[Example]:
    row = t.labelled_example.c
    query = select(t.labelled_example, t.eval_case.c.name).where(t.eval_case.c.id == row.case_id)
    rows = connection.execute(query.where(row.calibration_id == calibration_key)).all()
    text = read_texts(connection, (found.answer_id for found in rows)).get
    examples = [record_of(Example, r, case_id=r.name, answer=text(r.answer_id)) for r in rows]
    return sorted(examples, key=lambda example: example.case_id)


def read_calibration(connection: Connection, suite_key: int, digest: str) -> CalibrationRows:
    """With its calibration examples alone: development examples never reach a fit."""
    found = calibrations(connection, suite_key, t.calibration.c.digest == digest)
    if not found:
        raise LedgerError(f"the calibration {digest} is not in this suite")
    stored = found[0]
    examples = [e for e in read_examples(connection, stored.key) if e.role == "calibration"]
    settings = from_json(stored.settings, FitSettings)
    return CalibrationRows(
        stored.key, stored.label, digest, stored.judge_version, settings, examples
    )
