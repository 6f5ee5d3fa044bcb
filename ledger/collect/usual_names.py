"""The names that services usually give to their sources and refusals, read as the ledger's own."""

from collections.abc import Collection
from typing import Any

from ledger.collect.paths import ABSENT, find, take
from ledger.model.names import fold

# Lists of what was retrieved, the likeliest first. A bare string in one of `_PASSAGES` is a text,
# and in the others an id.
_PASSAGES = "retrievedcontexts", "contexts", "context", "passages", "retrievedchunks", "chunks"
SOURCES = (
    *("retrieveddocuments", "retrieveddocs", "sources", "sourcedocuments", "sourcenodes"),
    *("documents", "docs", *_PASSAGES, "searchresults", "references"),
)
REFUSALS = (
    *("refused", "isrefused", "refusal", "isrefusal"),
    *("abstained", "abstain", "declined", "noanswer"),
)
_LABELS = {"effectivesourcefilter": "effectiveSource"}
USUAL_NAMES = *SOURCES, "citations", *REFUSALS, *_LABELS

_IDS = "id", "documentid", "docid", "chunkid"
_INNER_IDS = "metadata.chunkid", "metadata.id", "metadata.documentid", "metadata.docid"
_PLACES = "sourceid", "source", "url", "uri", "filepath", "path", "filename", "file", "title"
_TEXTS = "text", "pagecontent", "content", "snippet", "excerpt", "passage", "chunk"
_LONGEST_ID = 200
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_FLAGS |= {"": False, "none": False}


def adopt_usual_names(
    fields: dict[str, Any], prefix: str, kept: Collection[str], expected: Collection[str]
) -> None:
    """Renames the fields whose paths start with `prefix`.

    A field that is `kept` was named by the user, and is left alone. One that a case has an
    `expected` value for is read under both names. Both hold folded names.
    """

    def has(name: str) -> bool:
        return find(fields, name) not in (ABSENT, None)

    def adopt(theirs: str, ours: str, value: object) -> None:
        if theirs not in expected:
            take(fields, prefix + theirs)
        if value is not None and not has(ours):
            take(fields, ours)
            fields[ours] = value

    names = (name for name in USUAL_NAMES if name not in kept)
    found = {name: value for name in names if (value := find(fields, prefix + name)) is not ABSENT}
    # An empty list says that nothing was retrieved only if no other list has anything.
    for name in sorted(filter(found.__contains__, SOURCES), key=lambda name: not found[name]):
        if not has("retrieved") and (items := _sources(found[name], name)) is not None:
            adopt(name, "retrieved", items)
        elif found[name] is None:
            take(fields, prefix + name)
    if not has("citationDocumentIds") and (cited := _cited_ids(found.get("citations"))) is not None:
        adopt("citations", "citationDocumentIds", cited)
    flags = {name: _refuses(found[name], name) for name in REFUSALS if name in found}
    said = [flag for flag in flags.values() if flag is not None]
    for name in (name for name in flags if flags[name] is not None or found[name] is None):
        adopt(name, "responseMode", ("abstain" if any(said) else "answer") if said else None)
    for name in found.keys() & _LABELS.keys():
        adopt(name, _LABELS[name], found[name])


def with_inner_id(item: object) -> object:
    """LangChain keeps a chunk's id in its metadata."""
    if not isinstance(item, dict) or (name := _first(item, (*_IDS, *_INNER_IDS))) is None:
        return item
    if _first(item, _IDS) is not None and item.get("id", ABSENT) is not None:
        return item
    return item | {"id": name}


def _refuses(value: object, name: str) -> bool | None:
    """Reads a flag, or the text of a `refusal`. Anything else, such as a probability, is None."""
    if name == "refusal" and isinstance(value, str):
        return _FLAGS.get(fold(value), True)
    return _FLAGS.get(str(value).lower()) if isinstance(value, str | int) else None


def _cited_ids(value: object) -> list[Any] | None:
    """The ids of the cited documents, or None if the list holds footnote marks or bare texts."""
    if (items := _sources(value, "citations")) is None:
        return None
    ids = [item.get("id") if isinstance(item, dict) else item for item in items]
    return ids if all(str(name or "").strip("[]0123456789") for name in ids) else None


def _sources(value: object, name: str) -> list[object] | None:
    """The list as retrieved items, or None if it is some other list, such as of numbers."""
    if not isinstance(value, list):
        return None
    items = [_source(item, name) for item in value]
    return None if None in items else items


def _source(item: object, name: str) -> object:
    if isinstance(item, str) and item.strip():
        is_text = (name in _PASSAGES and len(item.split()) > 1) or not _is_id(item)
        return {"text": item} if is_text else item
    if isinstance(item, list) and len(item) == 2 and isinstance(item[0], dict):
        item = item[0]  # LangChain pairs a document with its score.
    if not isinstance(item, dict) or item.get("role") in ("user", "assistant", "system"):
        return None
    if isinstance(node := item.get("node"), dict):  # LlamaIndex wraps one in its score.
        item = {"id": node.get("id_")} | {key: node.get(key) for key in ("text", "metadata")}
    places = (*_PLACES, *(f"metadata.{place}" for place in _PLACES))
    known_as, text = _first(item, (*_IDS, *_INNER_IDS, *places)), _first(item, _TEXTS)
    if known_as is not None and not _is_id(str(known_as)):
        known_as = None
    if known_as is None and text is None:
        return None
    rest = {key: value for key, value in item.items() if fold(key) != "id" and value != text}
    return rest | {"id": known_as, "text": text}


def _is_id(text: str) -> bool:
    return len(text) <= _LONGEST_ID and text.isprintable() and not text.endswith(tuple("。！？"))


def _first(item: dict[str, Any], paths: Collection[str]) -> str | int | None:
    values = (find(item, path) for path in paths)
    return next((value for value in values if type(value) in (str, int) and value != ""), None)
