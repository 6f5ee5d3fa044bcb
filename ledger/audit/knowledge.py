"""A knowledge base as its readers yield it."""

from typing import Literal

from ledger.model.names import fold
from ledger.model.record import Record

FileFault = Literal["parse_failed", "unsupported_file", "empty_file"]

_FOLDER_SUFFIX = "_data"


class Chunk(Record, frozen=True, gc=False):
    """A chunk of the user's pipeline, or a paragraph or table row of a document."""

    id: str
    text: str
    file: str | None = None
    # A chunk with no source can be related to an FAQ entry of any source.
    source: str | None = None
    table: bool = False


class FaqEntry(Record, frozen=True):
    """A blank question or answer is the empty string."""

    line: int
    question: str
    answer: str
    source: str | None = None


class Document(Record, frozen=True):
    """A file, by its path inside the folder that was audited."""

    path: str
    sha256: str | None = None
    passages: tuple[Chunk, ...] = ()
    fault: FileFault | None = None
    reason: str = ""


class Material(Record, frozen=True):
    """A part that is None was not given."""

    documents: list[Document] | None = None
    chunks: list[Chunk] | None = None
    faq: list[FaqEntry] | None = None


def trimmed(text: str) -> str:
    """Without the white space around it, or the invisible marks that extraction leaves in it."""
    return text.replace("\u200b", "").replace("\ufeff", "").strip()


def source_key(name: str) -> str:
    """`hr`, `HR` and the folder `hr_data` are one source."""
    return fold(name.strip().rstrip(".。").casefold().removesuffix(_FOLDER_SUFFIX))


def source_folder(folders: list[str], known: frozenset[str]) -> str | None:
    """The outermost folder that is a known source, or else the outermost that ends in `_data`."""
    named = (folder for folder in folders if folder.casefold().endswith(_FOLDER_SUFFIX))
    return next((folder for folder in folders if source_key(folder) in known), next(named, None))
