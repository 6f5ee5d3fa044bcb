"""The cases to ask again, as `gate --retest` writes them: `caseId` and, optionally, `trials`."""

from collections.abc import Collection

from ledger.formats.layout import Convert, Layout
from ledger.formats.parsing import values
from ledger.formats.parsing.source import Source
from ledger.formats.result_fields import trial_number
from ledger.model.names import suggest


def _converters(_: values.Numbers) -> dict[str, Convert]:
    return {"caseId": values.name, "trials": values.optional(trial_number)}


def read_retest(source: Source, known: Collection[str], usual: int) -> dict[str, int]:
    """By case id, the trials wanted: `usual` where a row does not say. No other column matters."""
    nothing = source.error("it wants no trial of any case, as when the verdict is settled")
    if not source.size:
        raise nothing
    layout, wanted = Layout(source, _converters), dict[str, int]()
    for where, row in layout.rows():
        if (fields := layout.read(where, row)) is None:
            continue
        name, trials = fields.get("caseId"), fields.get("trials")
        # In a CSV file, an id that a spreadsheet would take for a formula has an apostrophe.
        name = name if name in known else name and name.removeprefix("'")
        if name is None:
            layout.lacks(where, "caseId")
        elif name not in known:
            why = f"the run has no release case {name!r}{suggest(name, known)}"
            layout.fault(where, "", ValueError(why))
        elif name in wanted:
            layout.fault(where, "", ValueError(f"the case {name!r} is listed twice"))
        else:
            wanted[name] = usual if trials is None else trials
    layout.problems.raise_any()
    if not any(wanted.values()):
        raise nothing
    return wanted
