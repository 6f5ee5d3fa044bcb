"""The chunks that a pipeline exported, and the FAQ."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from ledger.audit.knowledge import Chunk, FaqEntry, source_folder
from ledger.formats.layout import Convert, Layout
from ledger.formats.parsing import values
from ledger.formats.parsing.json_rows import place_of
from ledger.formats.parsing.source import Source
from ledger.model.digests import hash_of
from ledger.model.names import fold

_CHUNK_NAMES = {"page_content": "text", "chunk_id": "id", "file_name": "file"}
_FAQ_NAMES = {"问题": "question", "答案": "answer", "分类": "source"}
_PATH = re.compile(r"[/\\]|\.[A-Za-z]\w{1,7}$")

_name = values.optional(values.name)
_CHUNK_FIELDS: dict[str, Convert] = {
    "id": _name,
    "text": values.text,
    "file": _name,
    "source": _name,
    "table": values.optional(values.flag),
    "metadata": values.fields,
}
_IN_METADATA = {field: field for field in ("id", "file", "source", "table")}
_IN_METADATA |= {"chunkid": "id", "filename": "file"}
_FAQ_FIELDS: dict[str, Convert] = {"question": values.text, "answer": values.text, "source": _name}


def _with_renames(source: Source, names: Mapping[str, str]) -> Source:
    """Adds default column renames. The user's own renames override them."""
    source.options["columns"] = {**names, **source.options["columns"]}
    return source


def read_chunks(source: Source, sources: frozenset[str] = frozenset()) -> list[Chunk]:
    """`sources` has the keys of the known sources, to recognise one in a chunk's path."""
    source = _with_renames(source, _CHUNK_NAMES)
    layout = Layout(source, lambda _: _CHUNK_FIELDS, groups=["metadata"], required=["text"])
    chunks: list[Chunk] = []
    first: dict[str, int | str] = {}
    unnamed: Counter[str] = Counter()
    for where, row in layout.rows():
        if (fields := layout.read(where, row)) is None:
            continue
        if "text" not in fields:
            layout.lacks(where, "text")
            continue
        try:
            chunk = _chunk(fields, sources, unnamed)
        except ValueError as error:
            layout.fault(where, "", error)
            continue
        if chunk.id in first:
            other = place_of(first[chunk.id])
            layout.fault(where, "id", f"{chunk.id!r} is also on {other}: give each chunk its own")
        first.setdefault(chunk.id, where)
        chunks.append(chunk)
    layout.finish(len(chunks))
    return chunks


def _chunk(fields: dict[str, Any], sources: frozenset[str], unnamed: Counter[str]) -> Chunk:
    for key, value in (fields.get("metadata", {}) | fields.get("metadata.", {})).items():
        if (field := _IN_METADATA.get(fold(key))) and fields.get(field) is None:
            try:
                fields[field] = _CHUNK_FIELDS[field](value)
            except ValueError as error:
                raise ValueError(f"metadata.{key}: {error}") from None
    text, name = fields["text"] or "", fields.get("id")
    file, source = fields.get("file"), fields.get("source")
    if source and _PATH.search(source) and not source_folder([source], sources):
        file, source = file or source, None  # LangChain's loaders put the path in `source`.
    if file and not source:
        source = source_folder(re.split(r"[/\\]", file)[:-1], sources)
    if name is None:
        stem = file or f"chunk:{hash_of(text).hex()[:12]}"
        unnamed[stem] += 1
        name = values.name(f"{stem}#{unnamed[stem]}")
    return Chunk(name, text, file, source, bool(fields.get("table")))


def read_faq(source: Source) -> list[FaqEntry]:
    required = "question", "answer"
    layout = Layout(_with_renames(source, _FAQ_NAMES), lambda _: _FAQ_FIELDS, required=required)
    entries = []
    for where, row in layout.rows():
        if (fields := layout.read(where, row)) is not None:
            question, answer = ((fields.get(field) or "").strip() for field in required)
            entries.append(FaqEntry(_line(where), question, answer, fields.get("source")))
    for field in required if entries else ():
        if not layout.has(field):
            layout.lacks(entries[0].line, field)
    layout.finish(len(entries))
    return entries


def _line(where: int | str) -> int:
    """The line or row of a place. In a JSON array or a sheet, that is its last number."""
    return int(["1", *re.findall(r"\d+", str(where))][-1])
