"""Suites, their versions and their metrics."""

from collections.abc import Mapping

from sqlalchemy import Connection, select

from ledger.model.names import spelled_as
from ledger.model.record import Record
from ledger.store import journal
from ledger.store import schema as t
from ledger.store.bulk import Batch, Names, insert_row, mapping, names_in, next_number, record_of
from ledger.store.readings import suite_readings


class Suite(Record, frozen=True):
    key: int
    name: str


class Version(Record, frozen=True):
    key: int
    suite_key: int
    number: int
    digest: str


def all_suites(connection: Connection) -> list[Suite]:
    return [
        record_of(Suite, row) for row in connection.execute(select(t.suite).order_by(t.suite.c.id))
    ]


def suite_by_key(connection: Connection, key: int) -> Suite:
    return record_of(Suite, connection.execute(select(t.suite).where(t.suite.c.id == key)).one())


def ensure_suite(connection: Connection, name: str) -> Suite:
    key = connection.scalar(select(t.suite.c.id).where(t.suite.c.name == name))
    return Suite(key or insert_row(connection, t.suite, name=name), name)


def versions(connection: Connection, suite_key: int) -> list[Version]:
    query = select(t.suite_version).where(t.suite_version.c.suite_id == suite_key)
    return [
        record_of(Version, row)
        for row in connection.execute(query.order_by(t.suite_version.c.number))
    ]


def current_version(connection: Connection, suite_key: int) -> Version | None:
    return next(reversed(versions(connection, suite_key)), None)


def version_by_key(connection: Connection, key: int) -> Version:
    query = select(t.suite_version).where(t.suite_version.c.id == key)
    return record_of(Version, connection.execute(query).one())


def metric_keys(connection: Connection, suite_key: int) -> dict[str, int]:
    return names_in(connection, t.metric, suite_key)


def declared_directions(connection: Connection, suite_key: int) -> dict[str, bool | None]:
    """Whether lower is better, for each metric that the suite was told about. None is a figure."""
    query = select(t.metric.c.name, t.metric_direction.c.lower_is_better).join(t.metric_direction)
    query = query.where(t.metric.c.suite_id == suite_key).order_by(t.metric_direction.c.number)
    declared: dict[str, bool | None] = mapping(connection, query)
    if figures := suite_readings(connection, suite_key).runs.figures:
        names = metric_keys(connection, suite_key)
        declared |= {spelled_as(figure, names) or figure: None for figure in figures}
    return declared


def declare_directions(connection: Connection, suite_key: int, lower: Mapping[str, bool]) -> None:
    declared, row = declared_directions(connection, suite_key), t.metric_direction.c
    for metric in sorted(lower):
        if declared.get(metric) == lower[metric]:
            continue
        batch = Batch(connection)
        key = Names(batch, t.metric, suite_key)[metric]
        number = next_number(connection, row.number, row.metric_id == key)
        batch[t.metric_direction].extend((key, number, lower[metric]))
        batch.flush()
        note = f"{'lower' if lower[metric] else 'higher'} is better"
        journal.record(
            connection, "direction", row.metric_id == key, row.number == number, note=note
        )
