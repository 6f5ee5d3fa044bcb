"""Short reprs. A result can hold every answer of a run, which no test failure should print."""

from typing import TYPE_CHECKING

import msgspec

from ledger.model.names import counted, listed
from ledger.model.numbers import shown

if TYPE_CHECKING:
    from ledger.model.decision import Decision, GateReport

_LONGEST_FIELD = 160
_MOST_ITEMS = 20
_LONGEST_NAME = 30
_LONGEST_REPR = 240  # pytest cuts the middle out of anything longer.


def record_repr(record: msgspec.Struct) -> str:
    """The usual repr, but a long text is cut, and a long list or dict is only counted."""
    fields = (f"{name}={_field(getattr(record, name))}" for name in record.__struct_fields__)
    return f"{type(record).__name__}({', '.join(fields)})"


def _field(value: object) -> str:
    if isinstance(value, str):
        return repr(_cut(value, _LONGEST_FIELD))
    if isinstance(value, list | tuple | dict | set | frozenset):
        fits = len(value) <= _MOST_ITEMS and len(text := repr(value)) <= _LONGEST_FIELD
        return text if fits else f"<{counted(len(value), 'item')}>"
    text = repr(value)
    return text if len(text) <= _LONGEST_REPR else f"{type(value).__name__}(…)"


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def decision_repr(decision: "Decision") -> str:
    """The verdict, and as many of the reasons for a block as pytest will show."""
    runs = " against ".join(
        _cut(name, _LONGEST_NAME) for name in (decision.candidate, decision.baseline) if name
    )
    start = f"{type(decision).__name__} {decision.decision_id} {decision.decision}, {runs}: "
    blocking = set(decision.blocking_gate_ids)
    reasons = [_reason(gate) for gate in decision.gates if gate.id in blocking]
    reasons = reasons or [counted(decision.case_count, "case")]
    room, kept = _LONGEST_REPR - len("<>; and 999 more gates"), 1
    while kept < len(reasons) and len(start + "; ".join(reasons[: kept + 1])) <= room:
        kept += 1
    text = start + "; ".join(reasons[:kept])
    text = _cut("".join(c if c.isprintable() else ascii(c)[1:-1] for c in text), room)
    if kept < len(reasons):
        text += f"; and {counted(len(reasons) - kept, 'more gate')}"
    return f"<{text}>"


def _reason(gate: "GateReport") -> str:
    def some(names: list[str]) -> str:
        return listed([_cut(name, _LONGEST_NAME) for name in names], 2)

    if gate.unmeasured_case_ids:  # The figure may meet its bound, and then explains nothing.
        return f"{gate.id} is unmeasured on {some(gate.unmeasured_case_ids)}"
    if gate.unpaired_case_ids and not (gate.violating_case_ids or gate.observed):
        return f"{gate.id} has no baseline result for {some(gate.unpaired_case_ids)}"
    observed = shown(gate.observed)
    if observed in gate.required.split():  # Rounded, it would seem to meet its bound.
        observed = str(gate.observed)
    culprits = gate.failing_groups or gate.violating_case_ids
    where = f" ({some(culprits)})" if culprits else ""
    return f"{gate.id} observed {observed}, required {gate.required}{where}"
