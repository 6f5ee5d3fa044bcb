"""Programs and ledgers made with a release keep working in every later one."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import get_args

from ledger import Ledger
from ledger.gates.kinds import KINDS
from ledger.model.policy import Kind
from tests.compatibility.surface import surface

HERE = Path(__file__).parent


def test_a_dump_of_a_release_1_ledger_upgrades_verifies_and_replays(book):
    with closing(sqlite3.connect("old.db")) as connection:
        connection.executescript((HERE / "ledger_0001.sql").read_text(encoding="utf-8"))
    old = Ledger("old.db")
    assert old.verify().problems == []
    old.export_bundle("old.jsonl")
    book.import_bundle("old.jsonl")
    for ledger in (old, book):
        replays = [(replay.decision, replay.differences) for replay in ledger.replay()]
        assert replays == [("PASS", []), ("BLOCK", [])]
    assert len({gate.kind for gate in old.decision("latest").gates}) == 6


def test_every_kind_of_gate_has_its_record():
    assert set(get_args(Kind)) == KINDS.keys()


def test_the_public_surface_is_the_recorded_one():
    recorded, now = (
        set((HERE / "surface.txt").read_text(encoding="utf-8").splitlines()),
        set(surface()),
    )
    assert not recorded - now, "this would break programs that were written against a release"
    assert not now - recorded, "if it is meant to be public: python -m tests.compatibility.record"
