"""TREC relevance judgments and runs, read as trec_eval reads them."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterator

from ledger.formats.case_file import require_few_enough
from ledger.formats.parsing import values
from ledger.formats.parsing.source import Source
from ledger.formats.parsing.spool import Spool
from ledger.formats.tools.signatures import BEIR_HEADER, FORMAT, TREC_RUN
from ledger.formats.tools.tool_run import NO_RESULTS, ToolFile
from ledger.model.cases import Case, CaseFile, Expectations
from ledger.model.names import counted, quoted
from ledger.model.runs import Result, Retrieved, RunFile

_FIELD = re.compile(r"\S+", re.ASCII)
_WHOLE_NUMBER = re.compile(r"[-+]?\d{1,9}(?:\.0*)?", re.ASCII)


def _lines(source: Source) -> Iterator[tuple[int, list[str]]]:
    """Yields each line's number and fields. `#` starts a comment only at the start of a line."""
    for number, line in enumerate(source.lines(), 1):
        fields = line.split() if line.isascii() else _FIELD.findall(line)
        if fields and not fields[0].startswith("#"):
            yield number, fields


def read_qrels(source: Source) -> CaseFile:
    file, topics = ToolFile(source, "TREC qrels"), defaultdict[str, dict[str, int]](dict)
    shape = ["topic", "iteration", "document", "grade"]
    for number, fields in _lines(source):
        if fields == BEIR_HEADER and not topics:
            shape = ["topic", "document", "grade"]
            continue
        with file.at(f"line {number}"):
            if len(fields) != len(shape):
                raise ValueError(f"expected `{' '.join(shape)}`, got {quoted(' '.join(fields))}")
            if not _WHOLE_NUMBER.fullmatch(fields[-1]):
                raise ValueError(f"the grade must be a whole number, not {quoted(fields[-1])}")
            topic, document = values.name(fields[0]), values.name(fields[-2])
            grade = int(fields[-1].partition(".")[0])
            if topics[topic].setdefault(document, grade) != grade:
                raise ValueError(f"topic {topic!r} grades {document!r} twice, differently")
    file.problems.raise_any()
    if not topics:
        raise file.error("holds no judgments")
    require_few_enough(source, len(topics))
    cases = [Case(topic, expectations=Expectations(grades)) for topic, grades in topics.items()]
    judgments = counted(sum(map(len, topics.values())), "judgment")
    return CaseFile(source.name, cases, (f"read as TREC qrels: {judgments}",))


def read_trec_run(source: Source) -> list[RunFile]:
    file, topics = ToolFile(source, TREC_RUN), defaultdict[str, dict[str, float]](dict)
    longer = 0
    for number, fields in _lines(source):
        try:
            # Fields after the run id are ignored. But a rank that is no number shows that a
            # space in an id has shifted the fields, and the rank would be taken for the score.
            if len(fields) < 6 or (len(fields) > 6 and not _WHOLE_NUMBER.fullmatch(fields[3])):
                shape = "topic Q0 document rank score tag"
                raise ValueError(f"expected `{shape}`, got {quoted(' '.join(fields))}")
            scores, document = topics[values.name(fields[0])], values.name(fields[2])
            if document in scores:
                raise ValueError(f"topic {fields[0]!r} lists {document!r} twice: keep one")
            scores[document] = _score(fields[4])
            longer += len(fields) > 6
        except ValueError as error:
            file.problems.add(f"line {number}", str(error))
    file.problems.raise_any()
    if not topics:
        raise file.error(NO_RESULTS)
    require_few_enough(source, len(topics))
    cases, results = {topic: Case(topic) for topic in topics}, Spool()
    for topic in cases:
        results.append(Result(topic, retrieved=_ranked(topics.pop(topic))))
    notes: tuple[str, ...] = (f"read as a {TREC_RUN}",)
    if longer:
        notes += (f"fields after the run id are ignored, on {counted(longer, 'line')}",)
    return [
        RunFile(source.name, source.stem, cases, results, {}, facts={FORMAT: TREC_RUN}, notes=notes)
    ]


def _score(field: str) -> float:
    try:
        if (score := float(field)) == score:
            return score
    except ValueError:
        pass
    raise ValueError(f"the score must be a number, not {quoted(field)}")


def _ranked(scores: dict[str, float]) -> tuple[Retrieved, ...]:
    """Sorts by score, then id, both descending, in single precision as trec_eval 9 does."""
    order = sorted(zip(array("f", scores.values()), scores, strict=True), reverse=True)
    return tuple(Retrieved(document) for _, document in order)
