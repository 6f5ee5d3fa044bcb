"""Ids for cases that have none."""

import re
import unicodedata
from hashlib import sha256

from ledger.formats.parsing.json_text import storable
from ledger.model.digests import to_json

_DERIVED = re.compile(r"input:[0-9a-f]{12}")
_RANDOM = re.compile(r"([a-z]+[-_])?([0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12})", re.IGNORECASE)


def short_hash(value: object) -> str:
    spelled = value if isinstance(value, str) else to_json(storable(value))
    return sha256(unicodedata.normalize("NFC", " ".join(spelled.split())).encode()).hexdigest()[:12]


def id_for_input(value: object) -> str:
    """An id made from the input, the same in every tool. A hash, since ids cannot be redacted."""
    return f"input:{short_hash(value)}"


def is_derived(case_id: str) -> bool:
    """Whether the id is a hash of the case's input, which a reader makes when a case has no id."""
    return _DERIVED.fullmatch(case_id) is not None


def looks_random(case_id: object) -> bool:
    """Whether the id is a UUID, which may well be made anew for each run."""
    return isinstance(case_id, str) and _RANDOM.fullmatch(case_id) is not None
