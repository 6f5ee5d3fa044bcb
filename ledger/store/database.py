"""Opens a ledger for one transaction, at the schema that this package knows."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError, IntegrityError, NoResultFound

from ledger.model.bundled import bundled
from ledger.model.errors import LedgerError
from ledger.store.engines import Backend, Sqlite, backend_for, no_ledger

__all__ = ["DAMAGE", "REVISIONS", "Connection", "Database", "IntegrityError"]

# What reading rows that were altered behind the triggers can raise.
DAMAGE = LedgerError, NoResultFound, LookupError, TypeError, ValueError, AttributeError

# Oldest first. Listed here so that opening a current ledger need not import Alembic.
REVISIONS = ("ledger_0001", "ledger_0002")


class Database:
    """Holds no connection between transactions, so an idle ledger is one self-contained file."""

    def __init__(self, location: str | os.PathLike[str] | Backend, revision: str = "") -> None:
        """With `revision`, it is made at and kept at that earlier schema."""
        self._wanted = revision or REVISIONS[-1]
        self._copy: tuple[object, Database | None] | None = None
        self.backend = location if isinstance(location, Backend) else backend_for(location)

    def read(self) -> AbstractContextManager[Connection]:
        return self._transaction(write=False, create=False)

    def write(
        self, *, create: bool = False, dry_run: bool = False
    ) -> AbstractContextManager[Connection]:
        """All or nothing. A new ledger's tables are made in the same transaction."""
        return self.rehearse() if dry_run else self._transaction(write=True, create=create)

    @contextmanager
    def rehearse(self) -> Iterator[Connection]:
        """A write that is rolled back, and that creates no file."""
        absent = isinstance(self.backend, Sqlite) and not self.backend.exists()
        database = Database(Sqlite(None)) if absent else self
        with database._transaction(write=True, create=True, keep=False) as connection:
            yield connection

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turns the engine's errors into the ledger's."""
        try:
            yield
        except (DBAPIError, sqlite3.Error) as error:
            cause = getattr(error, "orig", error)
            raise LedgerError(f"{self.backend.name}: {self.backend.explain(cause)}") from None

    @contextmanager
    def _transaction(self, *, write: bool, create: bool, keep: bool = True) -> Iterator[Connection]:
        with self.explained():
            if not (write and keep) and (copy := self._upgraded_copy()):
                with copy._transaction(write=write, create=False, keep=False) as connection:
                    yield connection
                return
            with self.backend.engine(create=create).connect() as connection:
                self.backend.begin(connection, write=write)
                revision = self._revision(connection)
                if revision is None and not create:
                    raise no_ledger(self.backend.name)
                if revision is None:
                    _migrate(connection, self._wanted)
                elif revision != self._wanted:
                    connection.rollback()
                    with self.migrating() as upgrading:
                        _migrate(upgrading, self._wanted)
                    self.backend.begin(connection, write=write)
                yield connection
                if write and keep:
                    connection.commit()
            if write and keep:
                self.backend.after_write()

    def _upgraded_copy(self) -> "Database | None":
        """An older ledger that cannot be written is read through a temporary, upgraded copy."""
        backend = self.backend
        if not isinstance(backend, Sqlite) or (state := backend.read_only_state()) is None:
            return None
        if self._copy is None or self._copy[0] != state:
            with backend.engine(create=False).connect() as connection:
                is_older = self._revision(connection) not in (None, self._wanted)
            self._copy = state, Database(backend.temporary_copy()) if is_older else None
        return self._copy[1]

    def _revision(self, connection: Connection) -> str | None:
        """None for an empty database. Anything unknown is refused before a byte is written."""
        tables, name = self.backend.tables(connection), self.backend.name
        if not tables:
            return None
        revision = ""
        if "alembic_version" in tables:
            found = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
            revision = str(found or "")
        if revision in REVISIONS:
            return revision
        if {"journal", "gate_outcome"} <= tables and not revision:
            raise LedgerError(f"{name} has lost its schema revision: restore it from a backup")
        if "journal" in tables and (revision.startswith("ledger_") or "gate_outcome" in tables):
            raise LedgerError(
                f"{name} was written by a newer ledger (schema {revision}; this one "
                f"knows up to {REVISIONS[-1]}): upgrade the package. It was left untouched"
            )
        raise LedgerError(f"{name} is a database, but not a ledger. It was left untouched")

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        """A transaction for Alembic, with keys off so that rebuilding a table cascades nothing."""
        with self.explained(), self.backend.engine(create=True).connect() as connection:
            self.backend.suspend_keys(connection)
            self.backend.begin(connection, write=True)
            revision = self._revision(connection)
            if is_older := revision not in (None, REVISIONS[-1]):
                self.backend.before_upgrade(str(revision))
            yield connection
            if is_older and (faults := self.backend.faults(connection)):
                raise LedgerError(f"{self.backend.name} could not be upgraded", *faults)
            connection.commit()


def _migrate(connection: Connection, revision: str) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(bundled("migrations")).replace("%", "%%"))
    command.upgrade(config, revision)
