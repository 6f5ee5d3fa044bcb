"""Chooses the policy for a decision, and pins the calibrations that it names."""

from msgspec.structs import replace

from ledger.formats.policy import load_policy, preset_names, preset_path
from ledger.model.errors import LedgerError
from ledger.model.names import suggest
from ledger.model.options import File
from ledger.model.policy import Gate, NamedPolicy
from ledger.store.calibrations import calibrations
from ledger.store.database import Connection
from ledger.store.policies import suite_policy
from ledger.store.suites import Suite


def presets() -> dict[str, str]:
    """Each preset's TOML text."""
    return {name: preset_path(name).read_text(encoding="utf-8") for name in preset_names()}


def given_policy(name: File | None) -> NamedPolicy | None:
    return None if name is None else load_policy(name)


def own_policy(connection: Connection, suite: Suite) -> NamedPolicy:
    return suite_policy(connection, suite.key) or load_policy("default")


def pinned(connection: Connection, suite: Suite, named: NamedPolicy) -> NamedPolicy:
    """Names become digests, so that fitting again under a name changes no stored policy."""
    stored = calibrations(connection, suite.key)
    digests = {
        name: found.digest
        for found in stored
        for name in (found.name, f"{found.name}@{found.revision}", found.digest)
    }

    def pin(gate: Gate) -> Gate:
        if gate.calibration is None:
            return gate
        if gate.calibration not in digests:
            hint = suggest(gate.calibration, {found.name for found in stored})
            raise LedgerError(
                f"{named.name}: gate {gate.id!r}: suite {suite.name!r} has no calibration "
                f"{gate.calibration!r}{hint or '; fit one with `ledger calibrate`'}"
            )
        return replace(gate, calibration=digests[gate.calibration])

    return replace(named, policy=replace(named.policy, gates=tuple(map(pin, named.policy.gates))))
