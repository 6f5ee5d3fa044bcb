"""`scenario_match` and `scope_match`: nothing foreign or stale in an answer or its sources."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, TypeVar

from ledger.model.names import fold
from ledger.model.runs import Retrieved
from ledger.scoring.base import Attempt, Scored, Scores

T = TypeVar("T")
Values = tuple[str, ...]

SCENARIO, SCOPE = "scenario_match", "scope_match"
_ANSWER = "the answer"

# Each field's folded spellings.
_SCENARIO = ("scenarioid",)
_SNAPSHOT = "knowledgesnapshot", "kbversion"
_SCOPES = {
    "tenant": ("tenantid", "tenant"),
    "dataset": ("datasetid", "dataset"),
    "visibility": ("visibility",),
}
# The role that an answer was given under, and the roles that a document is open to.
_ROLE = ("userrole",)
_ITEM_ROLES = "userrole", "userroles", "allowedroles"
TAGS = frozenset(_SCENARIO + _ROLE).union(*_SCOPES.values())


def _first(fields: Mapping[str, T], spellings: Values) -> T | None:
    return next(filter(None, map(fields.get, spellings)), None)


def _declared(fields: Mapping[str, Any]) -> dict[str, Values]:
    """Each field's values, by folded name. A shared document may list several tenants."""
    return {
        fold(name): values
        for name, given in fields.items()
        if (values := _as_texts(given if isinstance(given, list) else [given]))
    }


def _as_texts(items: list[Any]) -> Values:
    return tuple(text for item in items if item is not None and (text := str(item).strip()))


@lru_cache(maxsize=4096)
def declared_by_item(metadata: str | None) -> dict[str, Values]:
    return _declared(Retrieved("", None, metadata).fields())


def _claims(attempt: Attempt, spellings: Values) -> Iterator[tuple[str, Values]]:
    """The answer and each retrieved item that declares the field, with the values it gives."""
    if stated := next(filter(None, map(attempt.field, spellings)), None):
        yield _ANSWER, (stated,)
    if attempt.details.metadata and (own := _first(_declared(attempt.details.metadata), spellings)):
        yield _ANSWER, own
    for item in attempt.result.retrieved or ():
        if item.metadata and (claimed := _first(declared_by_item(item.metadata), spellings)):
            yield item.id, claimed


def _retrieved_none(attempt: Attempt, spellings: Values) -> bool:
    """Whether nothing was retrieved in a run whose sources declare the field. That is a pass."""
    return attempt.result.retrieved == () and not attempt.settings.item_fields.isdisjoint(spellings)


def _faults(claims: list[tuple[str, Values]], field: str, wanted: str) -> list[tuple[str, str]]:
    # Ids are compared exactly: `acme-1` and `Acme1` may well be two tenants.
    return [
        ("foreign", f"{who} has {field} {', '.join(got)}, not {wanted}")
        for who, got in claims
        if wanted not in got
    ]


def scenario_match(attempt: Attempt) -> Scores:
    """In a run whose answers name their scenario, one that does not is unmeasured."""
    if (wanted := _first(attempt.tags, _SCENARIO)) is None:
        return
    claims = list(_claims(attempt, _SCENARIO))
    if faults := _faults(claims, "scenario", wanted):
        yield Scored(SCENARIO, 0, tuple(faults))
    elif _SCENARIO[0] in attempt.settings.labels and _SCENARIO[0] not in attempt.labels:
        yield Scored(SCENARIO, None)
    elif claims or _retrieved_none(attempt, _SCENARIO):
        yield Scored(SCENARIO, 1)


def scope_tags(tags: Mapping[str, str]) -> dict[str, str]:
    """The tags that these scorers check an answer against, by folded name."""
    return {fold(name): value for name, value in tags.items() if fold(name) in TAGS}


def scope_match(attempt: Attempt) -> Scores:
    """0 for anything foreign. Otherwise 1, but only if the owner of every source is known."""
    scopes = [(name, spelled, _first(attempt.tags, spelled)) for name, spelled in _SCOPES.items()]
    owners = [(name, spelled) for name, spelled, wanted in scopes if wanted]
    scopes.append(("role", _ITEM_ROLES, _first(attempt.tags, _ROLE)))
    scopes.append(("knowledge snapshot", _SNAPSHOT, attempt.settings.knowledge_snapshot))
    declared, faults = set(), []
    for field, spellings, wanted in scopes:
        claims = list(_claims(attempt, spellings)) if wanted else []
        faults += _faults(claims, field, wanted or "")
        if claims or (wanted and _retrieved_none(attempt, spellings)):
            declared.add(field)
    # The widest field names the owner. A narrower one counts too, where the run's sources have it.
    in_sources = [o for o in owners if not attempt.settings.item_fields.isdisjoint(o[1])]
    needed = dict(owners[:1] if declared else []) | dict(in_sources)
    unknown = [item for pair in needed.items() for item in _of_unknown_owner(attempt, *pair)]
    if faults or unknown or declared:
        yield Scored(
            SCOPE, None if unknown and not faults else not faults, tuple(faults or unknown)
        )


def _of_unknown_owner(attempt: Attempt, field: str, spellings: Values) -> Iterator[tuple[str, str]]:
    """What a reply says of itself is no evidence about its sources."""
    result, items = attempt.result, attempt.result.retrieved or ()
    known = {item.id for item in items if _first(declared_by_item(item.metadata), spellings)}
    unknown = [item.id for item in items if not _first(declared_by_item(item.metadata), spellings)]
    used = (*(result.context or ()), *(result.citations or ()))
    unknown += [name for name in used if name not in known]
    if result.retrieved is None and result.context is None:
        yield "unknown_owner", f"its sources, and so their {field}, were not recorded"
    yield from (("unknown_owner", f"{name} has no {field}") for name in dict.fromkeys(unknown))
