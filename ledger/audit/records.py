"""What an audit is asked, and what it finds."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict, get_args

from ledger.model.decision import Decision
from ledger.model.options import Detail, Figure, File, Progress
from ledger.model.record import Record

FindingKind = Literal[
    "parse_failed",
    "unsupported_file",
    "empty_file",
    "empty",
    "too_short",
    "too_long",
    "low_unique_ratio",
    "duplicate_content",
    "empty_question",
    "empty_answer",
    "duplicate_question",
    "invalid_source",
    "no_related_document",
    "numeric_mismatch",
    "polarity_mismatch",
]

FINDING_KINDS: tuple[FindingKind, ...] = get_args(FindingKind)
KNOWLEDGE = "knowledge"  # The default suite of an audit, and its preset.
FINDING = "finding"  # The kind of the evidence that holds one.


class Auditing(TypedDict, total=False):
    """What to audit, how to read it, and how to gate it."""

    chunks: File | None
    faq: File | None
    docs: File | None
    sources: Sequence[str]
    parent_chunk_size: int | None
    policy: File | None
    thresholds: Mapping[str, Figure | str] | None
    encoding: str
    columns: Mapping[str, str]
    sheet: str | None
    hashes_only: bool
    detail: Detail
    progress: Progress | None


class AuditOptions(Record, frozen=True):
    chunks: File | None = None
    faq: File | None = None
    docs: File | None = None
    sources: Sequence[str] = ()
    parent_chunk_size: int | None = None
    policy: File | None = None
    thresholds: Mapping[str, Figure | str] | None = None
    encoding: str = "utf-8"
    columns: Mapping[str, str] = {}
    sheet: str | None = None
    hashes_only: bool = False
    detail: Detail = 20
    progress: Progress | None = None


class Finding(Record, frozen=True, omit_defaults=True):
    """A fault in one of a chunk, an FAQ entry and a file."""

    kind: FindingKind
    case_id: str
    message: str
    chunk: str | None = None
    faq_line: int | None = None
    file: str | None = None
    question: str | None = None
    # The start of the chunk, or the entry's answer.
    text: str | None = None
    # What an FAQ entry disagrees with.
    related_chunk: str | None = None
    related_text: str | None = None

    @property
    def place(self) -> str:
        return self.chunk or self.file or f"FAQ line {self.faq_line}"


class Audit(Decision, frozen=True):
    findings: list[Finding]
    # How many files, chunks and FAQ entries were checked.
    audited: dict[str, int]
    # Whether `promote` would take it with no waiver.
    promotable: bool
    notes: list[str]
