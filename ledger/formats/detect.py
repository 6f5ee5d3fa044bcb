"""Recognises what a file holds, and hands it to its reader."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from importlib import import_module

from msgspec.structs import replace

from ledger.formats.fixture import is_fixture, read_fixture
from ledger.formats.inference import profiles
from ledger.formats.inference.runs import is_plain_ragas, read_runs
from ledger.formats.parsing.source import Source
from ledger.formats.parsing.spool import Spool
from ledger.formats.parsing.values import Numbers
from ledger.formats.policy import read_policy
from ledger.formats.tools import signatures
from ledger.model.cases import CaseFile
from ledger.model.errors import LedgerError
from ledger.model.fixture import Fixture
from ledger.model.names import fold, listed
from ledger.model.numbers import UNIT
from ledger.model.policy import NamedPolicy
from ledger.model.record import Record
from ledger.model.runs import RunFile

Content = RunFile | Fixture | NamedPolicy
Reader = Callable[[Source], Sequence[Content]]


class Format(Record, frozen=True):
    name: str
    recognises: Callable[[Source], bool]
    read: Reader


def _is_policy(source: Source) -> bool:
    if source.is_stdin and not source.is_zip:
        return any(line.startswith(("[[gate]]", "extends")) for line in source.opening.splitlines())
    return source.suffix == ".toml"


def _policy(source: Source) -> list[Content]:
    return [NamedPolicy(source.stem + source.suffix, read_policy(source))]


def _lazy(module: str, function: str) -> Reader:
    """A tool's reader is imported only when one of its files is met."""

    def read(source: Source) -> Sequence[Content]:
        reader: Reader = getattr(import_module(f"ledger.formats.tools.{module}"), function)
        return reader(source)

    return read


def _results(source: Source) -> list[Content]:
    if signatures.is_qrels(source):
        raise source.error("these are TREC relevance judgments: use `ledger cases add`")
    return list(read_runs(source))


def _ragas(source: Source) -> Sequence[Content]:
    if is_plain_ragas(source):
        return _lazy("ragas", "read_ragas")(source)
    return read_runs(source, profiles.RAGAS)


# In the order that they are tried.
FORMATS = (
    Format("policy", _is_policy, _policy),
    Format("junit", signatures.is_junit, _lazy("junit", "read_junit")),
    Format("fixture", is_fixture, lambda source: [read_fixture(source)]),
    Format("inspect", signatures.is_inspect, _lazy("inspect_log", "read_inspect")),
    Format("promptfoo", signatures.is_promptfoo, _lazy("promptfoo", "read_promptfoo")),
    Format("deepeval", signatures.is_deepeval, _lazy("deepeval", "read_deepeval")),
    Format("core-chain", signatures.is_core_chain, _lazy("core_chain", "read_core_chain")),
    Format("trec", signatures.is_trec_run, _lazy("trec", "read_trec_run")),
    Format("ragas", signatures.is_ragas, _ragas),
    Format("results", lambda _: True, _results),
)
# `cases add` refuses a file of any other format as a run. A case file can resemble these.
_MAY_HOLD_CASES = "policy", "fixture", "ragas", "results"


def read_content(source: Source) -> list[Content]:
    """Reads a file for `ingest`: its runs, its fixture or its policy."""
    wanted = source.options["format"]
    for known in FORMATS:
        if fold(known.name) == fold(wanted) if wanted else known.recognises(source):
            return [_without_markers(content, source) for content in known.read(source)]
    raise LedgerError(f"--from {wanted}: the formats are {listed([f.name for f in FORMATS], 20)}")


def _without_markers(content: Content, source: Source) -> Content:
    """`--missing` for the tools' own readers, which know only their tools' markers."""
    if not isinstance(content, RunFile) or content.columns or not source.options["missing"]:
        return content
    numbers, results = Numbers(missing=source.options["missing"]), Spool()
    for result in content.results:
        scores = {
            metric: None if units is None else numbers.units(Decimal(units) / UNIT)
            for metric, units in result.scores.items()
        }
        results.append(replace(result, scores=scores))
    return replace(content, results=results)


def read_cases(source: Source) -> CaseFile:
    """Reads a file for `cases add`."""
    for known in FORMATS:
        if known.name not in _MAY_HOLD_CASES and known.recognises(source):
            raise source.error(f"this is a run, in the {known.name} format: use `ledger ingest`")
    if is_fixture(source):
        raise source.error("this is a release fixture: use `ledger ingest` or `ledger check`")
    if signatures.is_qrels(source):
        from ledger.formats.tools.trec import read_qrels

        return read_qrels(source)
    from ledger.formats.inference.golden import read_golden_set

    return read_golden_set(source)
