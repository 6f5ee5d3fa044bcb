"""Each release's corpus upgrades, verifies and replays, and its waiting passes can be promoted."""

import json

import msgspec
import pytest

from ledger import Ledger, render
from ledger.store.database import REVISIONS
from tests.compatibility.corpus import WAITING
from tests.compatibility.recorded import HERE, RELEASES, as_released, unpacked
from tests.support import sql

pytestmark = pytest.mark.parametrize("revision", RELEASES)


def assert_whole(book, head):
    found, replays = book.verify(head=head), book.replay()
    assert (found.problems, found.head) == ([], head)
    assert len(replays) == found.decisions > 250
    assert [
        one for one in replays if one.differences or one.decision != one.recorded_decision
    ] == []


def test_a_released_ledger_upgrades_and_its_waiting_passes_are_promoted(book, db, revision):
    assert_whole(book, as_released(revision, db))
    assert sql(db, "SELECT version_num FROM alembic_version") == [(REVISIONS[-1],)]
    for name in WAITING:
        suite = Ledger(db, suite=name)
        (waiting,) = suite.decisions()
        promotion = suite.promote("next")
        assert (promotion.decision_id, promotion.waiver) == (waiting.decision_id, False)


def test_a_released_bundle_is_imported_whole(book, revision):
    bundle = unpacked(revision)
    head = json.loads(bundle.read_bytes().splitlines()[0])["head"]
    assert book.import_bundle(bundle).head == head
    assert_whole(book, head)


def test_a_released_bundle_of_one_decision_replays_and_explains_it(book, revision):
    book.import_bundle(HERE / f"{revision}.decision.jsonl")
    assert [(one.outcome, one.decision) for one in book.replay()] == [("identical", "BLOCK")]
    assert "refund-deadline" in render(book.decision("latest"))


def test_released_decisions_are_explained_in_every_format(lite, revision):
    as_released(revision, "ledger.db")
    for summary in lite.decisions()[::20]:
        decision = lite.decision(summary.decision_id, detail="all")
        for form in ("table", "markdown", "json", "junit", "html"):
            assert summary.decision in render(decision, form, full=True)


def test_the_corpus_holds_every_kind_with_every_outcome_and_key(revision):
    as_released(revision, "ledger.db")
    outcomes = set(sql("ledger.db", "SELECT kind, status FROM gate_outcome"))
    kinds = {kind for kind, _ in outcomes}
    assert len(kinds) >= 6
    assert outcomes >= {(kind, status) for kind in kinds for status in ("pass", "fail")}
    policies = [json.loads(body) for (body,) in sql("ledger.db", "SELECT body FROM policy")]
    for records in (policies, [gate for policy in policies for gate in policy["gates"]]):
        for key in records[0].keys() - {"version"}:
            assert len({msgspec.json.encode(record.get(key)) for record in records}) > 1, key
