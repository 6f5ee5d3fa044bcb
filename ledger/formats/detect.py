"""Recognises what a file holds, and hands it to its reader."""

from collections.abc import Callable, Sequence
from importlib import import_module

from ledger.formats.case_file import read_case_file
from ledger.formats.fixture import is_fixture, read_fixture
from ledger.formats.parsing.source import Source
from ledger.formats.policy import read_policy
from ledger.formats.run_file import read_run_file
from ledger.formats.tools import signatures
from ledger.model.cases import CaseFile
from ledger.model.errors import LedgerError
from ledger.model.fixture import Fixture
from ledger.model.names import fold, listed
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
    return [read_run_file(source)]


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
    Format("ragas", signatures.is_ragas, _lazy("ragas", "read_ragas")),
    Format("results", lambda _: True, _results),
)
# `cases add` refuses a file of any other format as a run. A case file can resemble these.
_MAY_HOLD_CASES = "policy", "fixture", "ragas", "results"


def read_content(source: Source) -> list[Content]:
    """Reads a file for `ingest`: its runs, its fixture or its policy."""
    wanted = source.options["format"]
    for known in FORMATS:
        if fold(known.name) == fold(wanted) if wanted else known.recognises(source):
            return list(known.read(source))
    raise LedgerError(f"--from {wanted}: the formats are {listed([f.name for f in FORMATS], 20)}")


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
    return read_case_file(source)
