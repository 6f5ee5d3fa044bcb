"""Fills a policy in for one comparison, so that the stored form leaves nothing to look up."""

from collections.abc import Mapping

from msgspec.structs import replace

from ledger.gates.kinds import KINDS
from ledger.gates.series import compared_metrics
from ledger.model import metrics
from ledger.model.names import spelled_as
from ledger.model.policy import DEFAULT_METRICS, SCORED_METRICS, Gate, Policy
from ledger.model.rows import Comparison


def resolve(policy: Policy, comparison: Comparison, declared: Mapping[str, bool]) -> Policy:
    """`declared` holds the directions that the suite was told; names decide the rest."""
    names = compared_metrics(comparison)
    defaults = metrics.default_metrics(names)
    runs = [rows for rows in (comparison.candidate, comparison.baseline) if rows]
    derived = {name for rows in runs for name, use in rows.metrics.items() if use.scorer}
    groups: dict[str | None, list[str]] = {
        DEFAULT_METRICS: defaults,
        SCORED_METRICS: sorted(filter(metrics.is_quality, derived)),
    }

    def expand(gate: Gate) -> list[Gate]:
        gate = replace(gate, version=len(KINDS[gate.kind].reducers))
        if chosen := groups.get(gate.metric):
            return [replace(gate, id=f"{gate.id}:{name}", metric=name) for name in chosen]
        return [replace(gate, metric=spelled_as(gate.metric or "", names) or gate.metric)]

    # A gate written out as `mean-holds:recall` takes the place of the one that expands to that id.
    written = {gate.id for gate in policy.gates if gate.metric not in groups}
    return replace(
        policy,
        gates=tuple(
            one
            for gate in policy.gates
            for one in expand(gate)
            if gate.metric not in groups or one.id not in written
        ),
        lower_is_better={name: metrics.is_lower_better(name, declared) for name in names},
        default_metrics=tuple(defaults),
    )
