"""Stores a release fixture as an ordinary suite version, calibration, policy and runs."""

from collections.abc import Collection
from pathlib import Path

from ledger.model.errors import LedgerError
from ledger.model.fixture import Fixture
from ledger.model.listings import IngestedRun
from ledger.model.names import counted, listed
from ledger.model.notes import FIXTURE_OWNS_SUITE
from ledger.model.options import Describing
from ledger.model.policy import NamedPolicy
from ledger.model.record import Record
from ledger.model.runs import Run
from ledger.store.baselines import fixture_runs, write_fixture
from ledger.store.calibrations import Calibration, write_calibration
from ledger.store.cases import member_roles
from ledger.store.database import Connection
from ledger.store.policies import adopt_policy, write_policy
from ledger.store.runs import runs_in
from ledger.store.suites import Suite, Version, current_version
from ledger.store.texts import register_documents
from ledger.store.version_writer import write_version
from ledger.workflows.ingest.admission import Admission
from ledger.workflows.ingest.facts import split_facts
from ledger.workflows.ingest.store_run import store_run


class StoredFixture(Record, frozen=True):
    key: int
    version: Version
    calibration: Calibration
    policy: NamedPolicy
    baseline: Run
    candidates: list[Run]
    ingested: list[IngestedRun]


def store_fixture(
    connection: Connection, suite: Suite, fixture: Fixture, options: Describing
) -> StoredFixture:
    """The fixture defines the whole suite: cases that it does not hold are retired."""
    if contract := split_facts(options["facts"])[0]:
        raise LedgerError(f"--set {listed(contract)}: a fixture states its own contract")
    before = member_roles(connection, current_version(connection, suite.key))
    _require_own_suite(connection, suite, fixture, before)
    register_documents(connection, suite.key, fixture.documents)
    note = f"from {fixture.source}"
    version = write_version(connection, suite.key, fixture.cases, replace_all=True, note=note)
    rules, judge = fixture.header.policy, fixture.baseline.contract.judge_version
    settings = rules.calibration.settings()
    calibration = write_calibration(
        connection, version, "fixture", judge, settings, fixture.examples
    )
    name = f"{Path(fixture.source).name}, scope {rules.scope}"
    policy = NamedPolicy(name, rules.as_policy(calibration.digest))
    adopt_policy(connection, suite.key, policy)

    baseline, first = store_run(connection, suite, fixture.baseline, Admission(version), options)
    stored = [
        store_run(connection, suite, file, Admission(version), options, baseline)
        for file in fixture.candidates
    ]
    if retired := sorted(before.keys() - {case.id for case in fixture.cases}):
        what = f"{counted(len(retired), 'case')} not in the fixture retired: {listed(retired)}"
        first.notes.append(f"{what}. {FIXTURE_OWNS_SUITE}")
    candidates, policy_key = [run for run, _ in stored], write_policy(connection, policy.policy)
    key = write_fixture(connection, fixture.header, baseline, candidates, policy_key)
    ingested = [first, *(report for _, report in stored)]
    return StoredFixture(key, version, calibration, policy, baseline, candidates, ingested)


def _require_own_suite(
    connection: Connection, suite: Suite, fixture: Fixture, cases: Collection[str]
) -> None:
    """A fixture may replace what earlier fixtures brought, and no other work."""
    own, runs = fixture_runs(connection, suite.key), runs_in(connection, [suite.key])
    retired = sorted(set(cases) - {case.id for case in fixture.cases})
    if cases and not (own and (not retired or all(run.key in own for run in runs))):
        loss = f"retire {listed(retired, 5)}" if retired else "replace its cases and policy"
        raise LedgerError(
            f"{fixture.source}: suite {suite.name!r} holds other work, and the fixture would "
            f"{loss}. Give the fixture a --suite of its own"
        )
