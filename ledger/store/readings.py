"""How each suite was told to read its files. A change is a new row, and the newest counts."""

import msgspec
from sqlalchemy import Connection, select

from ledger.model.errors import LedgerError
from ledger.model.reading import Readings
from ledger.store import journal
from ledger.store import schema as t
from ledger.store.bulk import next_number


def suite_readings(connection: Connection, suite_key: int) -> Readings:
    row = t.suite_reading.c
    query = select(row.body).where(row.suite_id == suite_key).order_by(row.number.desc()).limit(1)
    try:
        return msgspec.json.decode(connection.scalar(query) or "{}", type=Readings)
    except msgspec.DecodeError:
        raise LedgerError(
            "what the suite remembers is damaged: `ledger verify` shows how"
        ) from None


def remember_readings(connection: Connection, suite_key: int, readings: Readings) -> None:
    encoded, row = msgspec.json.encode(readings), t.suite_reading.c
    if encoded == msgspec.json.encode(suite_readings(connection, suite_key)):
        return
    number = next_number(connection, row.number, row.suite_id == suite_key)
    connection.execute(t.suite_reading.insert().values((suite_key, number, encoded.decode())))
    journal.record(connection, "reading", row.suite_id == suite_key, row.number == number)
