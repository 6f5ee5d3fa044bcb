"""Fits a tool's run to the suite, where the file alone cannot say which cases it answers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from ledger.formats.tools.signatures import FORMAT, TREC_RUN, is_derived
from ledger.model.cases import Case
from ledger.model.digests import Erased, text_hash
from ledger.model.errors import LedgerError, Problems
from ledger.model.names import counted, listed, spelled_as
from ledger.model.options import Describing
from ledger.model.runs import Result, RunFile
from ledger.model.text_match import normalize
from ledger.store.cases import read_cases
from ledger.store.database import Connection
from ledger.store.suites import Suite, current_version, declared_directions


class Questions:
    """Finds cases by their question: exactly or, failing that, ignoring case and punctuation."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self._ids: dict[str | bytes | None, list[str]] = defaultdict(list)
        for case in cases:
            if case.question:
                self._ids[text_hash(case.question)].append(case.id)
                if not isinstance(case.question, Erased) and (plain := normalize(case.question)):
                    self._ids[plain].append(case.id)

    def asking(self, question: str | None) -> list[str]:
        if not question:
            return []
        return self._ids.get(text_hash(question)) or self._ids.get(normalize(question), [])


def aligned(connection: Connection, suite: Suite, file: RunFile) -> RunFile:
    is_trec = file.facts.get(FORMAT) == TREC_RUN
    if not is_trec and not (FORMAT in file.facts and any(map(is_derived, file.cases))):
        return file
    cases = read_cases(connection, current_version(connection, suite.key))
    return _graded_topics(file, cases, suite) if is_trec else _named_by_question(file, cases)


def require_same_directions(
    connection: Connection, suite: Suite, file: RunFile, options: Describing
) -> None:
    """Refuses a metric whose direction differs from the suite's: losses would look like gains."""
    declared, problems = declared_directions(connection, suite.key), Problems(file.source)
    given = options["lower_is_better"], options["higher_is_better"]
    stated = [name for names in given for name in ([names] if isinstance(names, str) else names)]
    for metric, lower in file.lower_is_better.items():
        known = spelled_as(metric, declared)
        if known and declared[known] != lower and not spelled_as(metric, stated):
            here, there = ("lower", "higher") if lower else ("higher", "lower")
            problems.add(
                f"metric {metric!r}",
                f"{here} is better in this file, but {there} in suite {suite.name!r}. If the tool "
                f"changed it, start another --suite; if not, pass --{there}-is-better '{metric}'",
            )
    problems.raise_any()


def _graded_topics(file: RunFile, cases: dict[str, Case], suite: Suite) -> RunFile:
    """Leaves out the topics that have no relevance judgments, as trec_eval does."""
    if not any(name in cases and cases[name].expectations.relevant for name in file.cases):
        raise LedgerError(
            f"{file.source}: {TREC_RUN}: suite {suite.name!r} has judgments for none of its topics "
            f"({listed(file.cases, 3)}). Add them first with `ledger cases add QRELS`"
        )
    unjudged = [name for name in file.cases if name not in cases]
    if not unjudged:
        return file
    note = f"{counted(len(unjudged), 'topic')} left out as unjudged: {listed(unjudged, 20)}"
    return _with_ids(file, {name: name for name in file.cases if name in cases}, note)


def _named_by_question(file: RunFile, cases: dict[str, Case]) -> RunFile:
    """Gives a case with no id the id of the suite's only case with the same question."""
    named = Questions(c for c in cases.values() if c.id not in file.cases and not is_derived(c.id))
    found = {
        name: same[0]
        for name, case in file.cases.items()
        if is_derived(name) and name not in cases and len(same := named.asking(case.question)) == 1
    }
    claims = Counter(found.values())
    found = {theirs: ours for theirs, ours in found.items() if claims[ours] == 1}
    if not found:
        return file
    note = f"{counted(len(found), 'case')} matched to the suite's by question"
    return _with_ids(file, {name: found.get(name, name) for name in file.cases}, note)


class _Renamed:
    def __init__(self, results: Iterable[Result], ids: dict[str, str]) -> None:
        self._results, self._ids = results, ids

    def __iter__(self) -> Iterator[Result]:
        ids = self._ids
        return (replace(r, case_id=ids[r.case_id]) for r in self._results if r.case_id in ids)


def _with_ids(file: RunFile, ids: dict[str, str], note: str) -> RunFile:
    """The file with only the cases in `ids`, each renamed as it says."""
    return replace(
        file,
        cases={ours: replace(file.cases[theirs], id=ours) for theirs, ours in ids.items()},
        results=_Renamed(file.results, ids),
        notes=(*file.notes, note),
    )
