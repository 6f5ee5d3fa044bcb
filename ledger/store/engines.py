"""Everything that differs between SQLite and PostgreSQL, outside the migrations."""

import os
import re
import shutil
import sqlite3
import tempfile
import time
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import closing
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Engine,
    NullPool,
    Text,
    cast,
    create_engine,
    exists,
    func,
    select,
)
from sqlalchemy.engine import make_url
from sqlalchemy.exc import ArgumentError

from ledger.model.errors import LedgerError
from ledger.model.files import atomic_write
from ledger.store.schema import metadata

LOCK_SECONDS = 120
_MISTYPED_SERVER = re.compile(r"^\s*postgres[\w+]*(:|//)|(^|\s)(host|dbname|password) *=", re.I)


class Backend(ABC):
    """One ledger's location. `name` is safe to print."""

    name: str
    placeholder: str
    guarded_events: tuple[str, ...] = ("update", "delete")

    @abstractmethod
    def engine(self, *, create: bool) -> Engine:
        """Connect to it at once, before asking for another ledger's."""

    @abstractmethod
    def begin(self, connection: Connection, *, write: bool) -> None:
        """Start a snapshot to read from, or take the one write lock."""

    @abstractmethod
    def tables(self, connection: Connection) -> set[str]: ...

    @abstractmethod
    def triggers(self, connection: Connection) -> dict[str, str]:
        """Each trigger in force, by name, with its definition."""

    def suspend_keys(self, connection: Connection) -> None:  # noqa: B027
        """Switches key checks off, on an engine whose migrations rebuild tables."""

    @abstractmethod
    def faults(self, connection: Connection) -> list[str]:
        """What the engine's own checks of its storage and keys find."""

    @abstractmethod
    def backup(self, target: Path) -> None: ...

    def before_upgrade(self, revision: str) -> None:  # noqa: B027
        """Backs a file up. A server's backups are its operator's."""

    def after_write(self) -> None:  # noqa: B027
        """Runs after each commit."""

    def may_scrub(self, connection: Connection) -> bool:
        return True

    @abstractmethod
    def scrub(self) -> None:
        """Remove erased texts from free space and logs."""

    @staticmethod
    @abstractmethod
    def json_array(column: ColumnElement[Any]) -> ColumnElement[str]:
        """An aggregate. Several in one query list their rows in the same order."""

    def is_at(self, path: Path) -> bool:
        return False

    @staticmethod
    def bytewise(column: ColumnElement[Any]) -> ColumnElement[Any]:
        """For an order that no collation can change."""
        return column

    def explain(self, error: BaseException) -> str:
        return str(error).strip().splitlines()[0] if str(error).strip() else type(error).__name__


_OPEN_SQLITE = ContextVar[Callable[[], sqlite3.Connection]]("open_sqlite")


@cache
def _sqlite_engine() -> Engine:
    """One engine opens every file, since compiling statements anew is half of a small command."""
    return create_engine("sqlite://", creator=lambda: _OPEN_SQLITE.get()(), poolclass=NullPool)


class Sqlite(Backend):
    placeholder = "?"
    is_temporary = False

    def __init__(self, path: Path | None) -> None:
        """With no path, a ledger in memory that lasts for one transaction."""
        self.path = path
        self.name = str(path or "the scratch ledger")

    def is_at(self, path: Path) -> bool:
        return self.path is not None and self.path.resolve() == path.resolve()

    def exists(self) -> bool:
        return self.path is not None and self.path.exists()

    def engine(self, *, create: bool) -> Engine:
        if self.path and self.path.is_dir():
            raise LedgerError(f"{self.name} is a folder: give --db the name of a file")
        if self.path and not self.path.exists():
            if not create:
                raise no_ledger(self.name)
            try:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise LedgerError(f"{self.name}: cannot be made: {error.strerror}") from error
        _OPEN_SQLITE.set(self._connect)
        return _sqlite_engine()

    def _connect(self) -> sqlite3.Connection:
        uri = self.path.resolve().as_uri() if self.path else "file::memory:"
        if self.path and self._is_read_only(self.path.resolve()):
            uri += "?immutable=1"
        connection = sqlite3.connect(uri, uri=True, timeout=LOCK_SECONDS, isolation_level=None)
        # Without recursive_triggers, INSERT OR REPLACE deletes a row behind the triggers' back.
        for pragma in ("foreign_keys", "recursive_triggers", "secure_delete"):
            connection.execute(f"PRAGMA {pragma} = ON")
        return connection

    @staticmethod
    def _is_read_only(path: Path) -> bool:
        """Whether to open it as immutable: WAL needs side files, which its folder cannot take."""
        pending = any(Path(f"{path}{suffix}").exists() for suffix in ("-wal", "-journal"))
        return path.exists() and not pending and not os.access(path.parent, os.W_OK)

    def begin(self, connection: Connection, *, write: bool) -> None:
        if write:
            for pragma in ("synchronous = FULL", "cache_size = -16000", "temp_store = MEMORY"):
                connection.exec_driver_sql(f"PRAGMA {pragma}")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")

    def tables(self, connection: Connection) -> set[str]:
        query = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
        return set(connection.exec_driver_sql(query).scalars())

    def triggers(self, connection: Connection) -> dict[str, str]:
        query = "SELECT name, sql FROM sqlite_master WHERE type = 'trigger'"
        return {name: sql for name, sql in connection.exec_driver_sql(query)}  # noqa: C416

    def suspend_keys(self, connection: Connection) -> None:
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")

    def faults(self, connection: Connection) -> list[str]:
        storage = connection.exec_driver_sql("PRAGMA integrity_check(10)").scalars().all()
        keys = {(row[0], row[2]) for row in connection.exec_driver_sql("PRAGMA foreign_key_check")}
        return [fault for fault in storage if fault != "ok"] + [
            _orphaned(table, parent) for table, parent in sorted(keys)
        ]

    def backup(self, target: Path) -> None:
        with atomic_write(target) as partial, closing(self._connect()) as connection:
            try:
                connection.execute("VACUUM INTO ?", (str(partial.resolve()),))
            except sqlite3.Error as error:
                Path(f"{partial}-journal").unlink(missing_ok=True)
                why = self.explain(error)
                raise LedgerError(f"{self.name}: cannot be copied to {target}: {why}") from None

    def before_upgrade(self, revision: str) -> None:
        if self.read_only_state() is not None:
            raise LedgerError(f"{self.name}: it is read-only; nothing was stored")
        if not self.is_temporary:
            self.backup(Path(f"{self.path}.before-upgrade-{revision}"))

    def read_only_state(self) -> object:
        """None if the file can be written. Otherwise, a value that changes when the file does."""
        if self.path is None or not self.path.is_file():
            return None
        path = self.path.resolve()
        if os.access(path, os.W_OK) and os.access(path.parent, os.W_OK):
            return None
        files = (file.stat() for file in (path, Path(f"{path}-wal")) if file.exists())
        return [(stat.st_mtime_ns, stat.st_size) for stat in files if stat.st_size]

    def temporary_copy(self) -> "Sqlite":
        """It goes by this ledger's name, and is removed when nothing refers to it."""
        folder = tempfile.mkdtemp(prefix="ledger-")
        copy = Sqlite(Path(folder, "copy.db"))
        copy.name, copy.is_temporary = self.name, True
        weakref.finalize(copy, shutil.rmtree, folder, ignore_errors=True)
        self.backup(Path(folder, "copy.db"))
        return copy

    def after_write(self) -> None:
        """Turns WAL on, so that readers can work during a write. By now it is surely a ledger."""
        if self.path is None:
            return
        with closing(self._connect()) as connection:
            connection.execute("PRAGMA busy_timeout = 100")
            for _ in range(10):  # The switch does not wait for a lock. A later write tries again.
                try:
                    connection.execute("PRAGMA journal_mode = WAL")
                    return
                except sqlite3.OperationalError:
                    time.sleep(0.02)

    def scrub(self) -> None:
        with closing(self._connect()) as connection:
            connection.execute("VACUUM")
            if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("a reader still holds the write-ahead log")

    @staticmethod
    def json_array(column: ColumnElement[Any]) -> ColumnElement[str]:
        return func.json_group_array(column)

    def explain(self, error: BaseException) -> str:
        code = getattr(error, "sqlite_errorname", "").split("_")[1:2]
        return {
            "NOTADB": "not a ledger (not an SQLite database, or its header is damaged)",
            "CORRUPT": "the file is corrupt: restore it from a backup",
            "FULL": "the disk is full; nothing was stored",
            "IOERR": "the disk failed, or is full; nothing was stored",
            "BUSY": f"another writer held it for over {LOCK_SECONDS} s; nothing was stored",
            "READONLY": "it is read-only; nothing was stored",
            "CANTOPEN": "it cannot be opened: check the path and its permissions",
        }.get("".join(code), super().explain(error))


class Postgres(Backend):
    placeholder = "%s"
    guarded_events = ("update", "delete", "truncate")
    _WRITE_LOCK = int.from_bytes(b"ledger")

    def __init__(self, url: str) -> None:
        try:
            self.url = make_url(url).set(drivername="postgresql+psycopg")
        except (ArgumentError, ValueError):
            self.url = make_url("postgresql://@@@")
        # An unescaped @ or / in a password would put part of it where it gets printed.
        if "@" in f"{self.url.host}{self.url.database}" or not self.url.database:
            raise LedgerError(
                "--db: expected postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
                "with any @ or / in the password percent-encoded"
            )
        port = f":{self.url.port}" if self.url.port else ""
        self.name = f"postgresql://{self.url.host or ''}{port}/{self.url.database}"

    def engine(self, *, create: bool) -> Engine:
        try:
            defaults = {"connect_timeout": "15", "client_encoding": "utf8"}
            url = self.url.set(query=defaults | dict(self.url.query))
            return create_engine(url, poolclass=NullPool)
        except ImportError as error:
            raise LedgerError("PostgreSQL needs the extra: pip install '.[postgres]'") from error

    def begin(self, connection: Connection, *, write: bool) -> None:
        level = "READ COMMITTED" if write else "REPEATABLE READ, READ ONLY"
        connection.exec_driver_sql(f"SET TRANSACTION ISOLATION LEVEL {level}")
        if write:
            connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{LOCK_SECONDS}s'")
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({self._WRITE_LOCK})")

    def tables(self, connection: Connection) -> set[str]:
        query = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
        return set(connection.exec_driver_sql(query).scalars())

    def triggers(self, connection: Connection) -> dict[str, str]:
        query = (
            "SELECT tgname, pg_get_triggerdef(t.oid) || prosrc FROM pg_trigger t "
            "JOIN pg_proc p ON p.oid = tgfoid JOIN pg_class c ON c.oid = tgrelid "
            "WHERE NOT tgisinternal AND tgenabled IN ('O', 'A') "
            "AND c.relnamespace = current_schema()::regnamespace"
        )
        return {name: sql for name, sql in connection.exec_driver_sql(query)}  # noqa: C416

    def faults(self, connection: Connection) -> list[str]:
        """The server has no command for this, and a superuser can write past its keys."""
        found = []
        for key in (k for table in metadata.sorted_tables for k in table.foreign_key_constraints):
            parent, links = key.referred_table.alias(), key.elements
            held = exists().where(*(parent.c[link.column.name] == link.parent for link in links))
            orphans = select(key.table).where(*(link.parent.is_not(None) for link in links), ~held)
            if connection.execute(orphans.limit(1)).first():
                found.append(_orphaned(key.table.name, key.referred_table.name))
        return sorted(set(found))

    def backup(self, target: Path) -> None:
        raise LedgerError("back up a PostgreSQL ledger with `ledger export -o FILE`, or pg_dump")

    def may_scrub(self, connection: Connection) -> bool:
        """For any other role than these, the server skips a VACUUM with only a warning."""
        query = (
            "SELECT pg_has_role(relowner, 'USAGE') OR pg_has_role(datdba, 'USAGE') FROM pg_class, "
            "pg_database WHERE pg_class.oid = 'text'::regclass AND datname = current_database()"
        )
        return bool(connection.exec_driver_sql(query).scalar())

    def scrub(self) -> None:
        with self.engine(create=False).connect() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT")
            connection.exec_driver_sql("VACUUM FULL text")

    @staticmethod
    def json_array(column: ColumnElement[Any]) -> ColumnElement[str]:
        return cast(func.json_agg(column), Text)

    @staticmethod
    def bytewise(column: ColumnElement[Any]) -> ColumnElement[Any]:
        return column.collate("C") if isinstance(column.type, Text) else column

    def explain(self, error: BaseException) -> str:
        message = super().explain(error)
        for secret in (self.url.password, self.url.query.get("password")):
            if secret:
                message = re.sub(rf"(?<!\w){re.escape(str(secret))}(?!\w)", "***", message)
        return message


def _orphaned(table: str, parent: str) -> str:
    return f"rows of `{table}` refer to a `{parent}` that is gone"


def backend_for(location: str | os.PathLike[str]) -> Backend:
    given = os.fspath(location)
    scheme, is_url, rest = given.partition("://")
    if not given.strip() or given == ":memory:":
        raise LedgerError("--db needs a file's path or a postgresql:// URL")
    if not is_url and _MISTYPED_SERVER.search(given):  # Not echoed, since it may hold a password.
        raise LedgerError("--db: write a server as postgresql://USER:PASSWORD@HOST/DATABASE")
    if not is_url:
        return Sqlite(Path(given).expanduser())
    if scheme.split("+")[0] in ("postgresql", "postgres"):
        return Postgres(given)
    if scheme.split("+")[0] == "sqlite":
        return backend_for(rest.removeprefix("/"))
    raise LedgerError(f"--db: {scheme}:// is not supported; use a path or a postgresql:// URL")


def backend_of(connection: Connection) -> type[Backend]:
    return Sqlite if connection.dialect.name == "sqlite" else Postgres


def no_ledger(name: str) -> LedgerError:
    return LedgerError(
        f"there is no ledger at {name}: start one with `ledger ingest`, or point --db at yours"
    )
