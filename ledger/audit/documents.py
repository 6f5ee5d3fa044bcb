"""A folder of documents. A file that cannot be read is a finding, never an error."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from ledger.audit.document_text import READERS, Passage
from ledger.audit.knowledge import Chunk, Document, source_folder, source_key, trimmed
from ledger.formats.parsing.source import Source
from ledger.model.errors import LedgerError
from ledger.model.names import listed
from ledger.model.options import File, Reading

# What file managers and open Office programs leave beside documents.
_IGNORED = re.compile(r"\.|~\$|(thumbs\.db|desktop\.ini|__macosx)$", re.IGNORECASE)
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def read_documents(
    folder: File,
    options: Reading,
    *,
    allowed: Collection[str] = (),
    known: frozenset[str] = frozenset(),
    skip: Iterable[File] = (),
) -> list[Document]:
    """`allowed` names the valid sources, if given. `known` has the key of every source in use."""
    root = Path(folder)
    if not root.is_dir():
        raise LedgerError(f"--docs {folder}: not a folder")
    skipped = {Path(file).resolve() for file in skip}
    paths = [p for p in _files(root, frozenset()) if Path(os.path.realpath(p)) not in skipped]
    if not paths:
        raise LedgerError(f"--docs {folder}: the folder holds no files")
    valid, documents = set(map(source_key, allowed)), []
    for done, path in enumerate(paths, 1):
        name = _UNSTORABLE.sub("\ufffd", path.relative_to(root).as_posix())
        name = unicodedata.normalize("NFC", name)
        folders = name.split("/")[:-1]
        source = source_folder(folders, known) or next(iter(folders), None)
        if valid and source and source_key(source) not in valid:
            why = f"its source folder {source!r} is not one of {listed(allowed)}"
            documents.append(Document(name, fault="unsupported_file", reason=why))
        else:
            documents.append(_read(path, name, source, {"encoding": options["encoding"]}))
        if options["progress"]:
            options["progress"](str(folder), done, len(paths))
    return documents


def _files(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    """Walks the folder. It follows links, as a document loader would, but never in a circle."""
    if folder.resolve() in above:
        return
    try:
        found = [(path, path.is_dir()) for path in sorted(folder.iterdir())]
    except OSError as error:
        raise LedgerError(f"{folder}: cannot be read: {error.strerror}") from None
    for path, is_folder in found:
        if not _IGNORED.match(path.name):
            yield from _files(path, above | {folder.resolve()}) if is_folder else [path]


def _read(path: Path, name: str, source: str | None, options: Reading) -> Document:
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        why = f"its type, {Path(name).suffix or 'none'}, is not one of {' '.join(READERS)}"
        return Document(name, fault="unsupported_file", reason=why)
    if not path.is_file():
        return Document(name, fault="parse_failed", reason="a broken link, or not a regular file")
    file, digest = Source(path, options), None
    try:
        with path.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        passages = list(_join_headings(reader(file))) if file.size else []
    except ImportError as error:
        extra = error.name if error.name and "[" in error.name else ".[docs]"
        raise file.error(
            f"opening it needs a library that is not installed: pip install '{extra}'"
        ) from None
    except MemoryError:
        raise
    except Exception as error:  # A damaged file can make a library raise any exception.
        why = str(error).removeprefix(f"{file.name}: ").replace(str(path), name)
        why = _UNSTORABLE.sub("\ufffd", why[:300]) or type(error).__name__
        return Document(name, digest, fault="parse_failed", reason=f"it cannot be opened: {why}")
    if not passages:
        hint = ". If it is a scan, it needs OCR" if file.suffix == ".pdf" and file.size else ""
        return Document(name, digest, fault="empty_file", reason=f"it holds no text{hint}")
    chunks = (
        Chunk(f"{name}#{number}", passage.text, name, source, passage.table)
        for number, passage in enumerate(passages, 1)
    )
    return Document(name, digest, tuple(chunks))


def _join_headings(passages: Iterable[Passage]) -> Iterator[Passage]:
    """Drops blank passages, and joins headings to the paragraph that they introduce."""
    headings: list[str] = []
    for passage in passages:
        text = " ".join(trimmed(_UNSTORABLE.sub(" ", passage.text)).split())
        if text and passage.heading:
            headings.append(text)
        elif text and passage.table:
            yield Passage(text, table=True)
        elif text:
            yield Passage("\n".join([*headings, text]))
            headings.clear()
    if headings:
        yield Passage("\n".join(headings))
