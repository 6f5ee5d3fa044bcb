"""A run's contract, build facts and date, as users and CI systems give them."""

import os
from collections.abc import Mapping
from datetime import UTC, datetime

from ledger.model.errors import LedgerError
from ledger.model.names import spelled_as, suggest
from ledger.model.runs import CONTRACT_FIELDS, OWN_FACTS

_CI_VARIABLES = {
    "commit": (
        "GITHUB_SHA",
        "CI_COMMIT_SHA",
        "GIT_COMMIT",
        "CIRCLE_SHA1",
        "BUILDKITE_COMMIT",
        "BUILD_SOURCEVERSION",
        "BITBUCKET_COMMIT",
        "TRAVIS_COMMIT",
    ),
    "branch": (
        "GITHUB_HEAD_REF",
        "GITHUB_REF_NAME",
        "CI_COMMIT_REF_NAME",
        "GIT_BRANCH",
        "CIRCLE_BRANCH",
        "BUILDKITE_BRANCH",
        "BUILD_SOURCEBRANCHNAME",
        "BITBUCKET_BRANCH",
    ),
}


def split_facts(given: Mapping[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """Contract fields, and build facts. A mistyped contract field must not pass as a fact."""
    import difflib

    contract, facts = {}, {}
    for key, value in given.items():
        if not key.strip() or not str(value).strip():
            raise LedgerError(f"--set {key}={value}: give both a key and a value")
        if field := spelled_as(key, CONTRACT_FIELDS):
            contract[field] = str(value).strip()
        elif near := difflib.get_close_matches(key, CONTRACT_FIELDS, cutoff=0.9):
            raise LedgerError(f"--set {key}: not a contract field{suggest(key, near)}")
        else:
            name = key.strip()
            facts[f"user.{name}" if name in OWN_FACTS else name] = str(value)
    return contract, facts


def ci_facts() -> dict[str, str]:
    found = {
        fact: next(filter(None, map(os.getenv, names)), "") for fact, names in _CI_VARIABLES.items()
    }
    return {fact: value.encode(errors="replace").decode() for fact, value in found.items() if value}


def timestamp(given: str | datetime, option: str = "--date") -> str:
    """ISO 8601 only, since 01/02/2026 is two dates. With no zone, it is UTC."""
    try:
        moment = datetime.fromisoformat(given.strip()) if isinstance(given, str) else given
        moment = moment.astimezone(UTC) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        raise LedgerError(
            f"{option} {given!r}: write it as 2026-03-01, or 2026-03-01T14:30:00+01:00"
        ) from None
    return moment.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"
