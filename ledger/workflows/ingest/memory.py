"""`reading`: what a suite remembers about how to read its files, so that it is declared once."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from ledger.model.errors import LedgerError
from ledger.model.names import fold, listed, spelled_as, suggest
from ledger.model.options import Remembering, with_defaults
from ledger.model.reading import FIGURES, FileReading, Readings, SuiteReading
from ledger.store.database import Connection
from ledger.store.readings import remember_readings, suite_readings
from ledger.store.suites import Suite, all_suites, declared_directions
from ledger.workflows.ingest.store_run import settle_directions, stated_directions
from ledger.workflows.workspace import DEFAULT_SUITE, Workspace

_NOTHING = FileReading()
_SETTINGS = [name for name in FileReading.__struct_fields__ if name != "columns"]


def recall(
    workspace: Workspace, options: Mapping[str, Any], *, of_cases: bool = False
) -> FileReading:
    """What the named suite remembers, or else the default or only one, less what is overruled."""
    try:
        with workspace.database.read() as connection:
            suites = {suite.name: suite for suite in all_suites(connection)}
            only = next(iter(suites)) if len(suites) == 1 else DEFAULT_SUITE
            suite = suites.get(only if workspace.suite is None else workspace.suite)
            readings = suite_readings(connection, suite.key) if suite else Readings()
    except LedgerError:  # There is no ledger yet. Any other cause is reported by the write.
        return _NOTHING
    known, given = readings.cases if of_cases else readings.runs, updated(_NOTHING, options)
    left = {k: v for k, v in updated(known, options).columns.items() if k not in given.columns}
    return replace(known, columns=left, encoding=None if given.encoding else known.encoding)


def updated(known: FileReading, options: Mapping[str, Any]) -> FileReading:
    """With what these options declare. A column takes the place of another as the same field."""
    given: Mapping[str, str] = options.get("columns") or {}
    targets = {_field(target) for target in given.values()} - {""}
    kept = {
        theirs: ours
        for theirs, ours in known.columns.items()
        if not spelled_as(theirs, given) and _field(ours) not in targets
    }
    missing = options.get("missing")
    missing = missing if isinstance(missing, list | tuple) else [] if missing is None else [missing]
    encoding = options.get("encoding")
    return FileReading(
        kept | dict(given),
        options.get("split_by") or known.split_by,
        list(dict.fromkeys([*known.missing, *map(str, missing)])),
        known.encoding if encoding in (None, "utf-8") else encoding,
        options.get("sheet") or known.sheet,
        options.get("decimal") or known.decimal,
    )


def _field(target: str) -> str:
    field = fold(target.partition(":")[0])
    return "caseid" if field == "id" else field


def remember(
    connection: Connection, suite: Suite, options: Mapping[str, Any], *, of_cases: bool = False
) -> None:
    if updated(_NOTHING, options) == _NOTHING:
        return
    known, kind = suite_readings(connection, suite.key), "cases" if of_cases else "runs"
    remember_readings(
        connection, suite.key, replace(known, **{kind: updated(getattr(known, kind), options)})
    )


def forget_figures(connection: Connection, suite: Suite, options: Mapping[str, Any]) -> None:
    """A metric that is given a direction is no longer a plain figure."""
    stated = stated_directions(options)
    if stated and (known := suite_readings(connection, suite.key)).runs.figures:
        columns = {
            theirs: "scores." + ours[len(FIGURES) :]
            for theirs, ours in known.runs.columns.items()
            if ours.lower().startswith(FIGURES)
            and spelled_as(ours[len(FIGURES) :].partition(":")[0], stated)
        }
        runs = replace(known.runs, columns=known.runs.columns | columns)
        remember_readings(connection, suite.key, replace(known, runs=runs))


def reading(workspace: Workspace, given: Remembering) -> SuiteReading:
    """Shows what the suite remembers, after any change that the options ask for."""
    options = with_defaults(Remembering, given)
    of_cases, directions = (
        options["cases"],
        stated_directions(options),
    )
    if of_cases and (options["split_by"] or options["missing"]):
        raise LedgerError("--split-by and --missing are for files of results: leave out --cases")
    is_change = options["forget"] or directions or updated(_NOTHING, options) != _NOTHING
    with workspace.database.write() if is_change else workspace.database.read() as connection:
        suite = workspace.one_suite(connection)
        if forget := options["forget"]:
            known, kind = suite_readings(connection, suite.key), "cases" if of_cases else "runs"
            left = _without(getattr(known, kind), [forget] if isinstance(forget, str) else forget)
            remember_readings(connection, suite.key, replace(known, **{kind: left}))
        remember(connection, suite, options, of_cases=of_cases)
        if directions:
            forget_figures(connection, suite, options)
            settle_directions(connection, suite, options, [])
        known, declared = (
            suite_readings(connection, suite.key),
            declared_directions(connection, suite.key),
        )
    lower = {metric: low for metric, low in declared.items() if low is not None}
    return SuiteReading(suite.name, known.runs, known.cases, lower)


def _without(known: FileReading, names: Sequence[str]) -> FileReading:
    for name in names:
        if column := spelled_as(name, known.columns):
            known = replace(known, columns={k: v for k, v in known.columns.items() if k != column})
        elif setting := spelled_as(name, _SETTINGS):
            known = replace(known, **{setting: getattr(_NOTHING, setting)})
        elif name == "all":
            known = _NOTHING
        else:
            choices = [*known.columns, *(setting.replace("_", "-") for setting in _SETTINGS), "all"]
            hint = suggest(name, choices) or f" (there are: {listed(choices, 30)})"
            raise LedgerError(f"--forget {name}: the suite remembers nothing so named{hint}")
    return known
