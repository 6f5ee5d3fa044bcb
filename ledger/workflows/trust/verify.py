"""`verify`: holds the rows against their digests, and those against the journal's chain."""

import re
from collections.abc import Iterator, Sequence

from ledger.model.digests import ALGORITHM
from ledger.model.errors import LedgerError
from ledger.model.listings import JournalEntry
from ledger.model.trust import Damage, Verification
from ledger.store import journal
from ledger.store.database import DAMAGE, Connection, Database
from ledger.store.row_checks import row_damage
from ledger.store.schema_checks import missing_tables, schema_damage
from ledger.store.subjects import ACTIONS, Subject, subjects
from ledger.workflows.workspace import Workspace


def verify(workspace: Workspace, head: str | None) -> Verification:
    """Always of the whole ledger, since one chain runs through every suite."""
    wanted = None if head is None else head.strip().lower().removeprefix(ALGORITHM)
    if wanted is not None and not re.fullmatch("[0-9a-f]{64}", wanted):
        raise LedgerError(f"--head {head!r}: expected a whole hash, as `ledger verify` prints it")
    with workspace.database.read() as connection:
        return verify_within(connection, workspace.database, wanted and ALGORITHM + wanted)


def verify_within(connection: Connection, database: Database, head: str | None) -> Verification:
    if dropped := missing_tables(connection, database.backend):
        return Verification(False, None, 0, 0, 0, None, dropped)
    entries = journal.entries(connection)
    problems = [
        *row_damage(connection),
        *_against_journal(connection, entries),
        *_chain(entries),
        *schema_damage(connection, database.backend),
    ]
    extends = next((entry.number for entry in entries if entry.hash == head), None)
    if head and extends is None:
        why = f"no entry has the head {head}: the journal was cut short or rewritten"
        problems.append(Damage("removed", "journal", why))
    runs, decisions = (
        len({e.digest for e in entries if e.action == a}) for a in ("run", "decision")
    )
    newest = entries[-1].hash if entries else None
    return Verification(not problems, newest, len(entries), runs, decisions, extends, problems)


def _chain(entries: Sequence[JournalEntry]) -> Iterator[Damage]:
    number, previous = 0, ""
    for entry in entries:
        if entry.number != number + 1:
            yield Damage("removed", "journal", f"entries are missing before entry {entry.number}")
        elif journal.chained(previous, entry) != entry.hash:
            yield Damage("changed", f"journal entry {entry.number}", "it does not have its hash")
        number, previous = entry.number, entry.hash


def _against_journal(connection: Connection, entries: Sequence[JournalEntry]) -> Iterator[Damage]:
    def label(subject: Subject) -> str:
        return f"{subject.action} {subject.name} of suite {subject.suite}"

    vouched = {Subject(e.action, e.suite, e.subject, e.digest): e.number for e in entries}
    stored: list[Subject] = []
    for action in ACTIONS:
        try:
            stored += subjects(connection, action)
        except DAMAGE as error:
            yield Damage("changed", action, f"its rows cannot be read ({error})")
    gone = {label(subject): vouched[subject] for subject in vouched.keys() - set(stored)}
    for subject in (subject for subject in stored if subject not in vouched):
        if entry := gone.pop(label(subject), None):
            yield Damage("changed", label(subject), f"it is not as journal entry {entry} has it")
        else:
            yield Damage("inserted", label(subject), "no journal entry accounts for it")
    for name, entry in sorted(gone.items()):
        yield Damage("removed", name, f"journal entry {entry} has it, and the ledger does not")
