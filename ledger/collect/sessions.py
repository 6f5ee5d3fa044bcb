"""What `collect` asks: each release case alone, or a conversation's turns in order."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from ledger.collect.records import (
    HISTORY,
    QUESTION,
    SESSION,
    Session,
    Turn,
)
from ledger.model.cases import Case
from ledger.model.digests import Erased, digest_of
from ledger.model.errors import LedgerError, Problems
from ledger.model.names import counted, listed, spelled_as, suggest
from ledger.model.scopes import SCOPE_FIELDS, scope_of

_FIELDS = QUESTION, SESSION, HISTORY, *SCOPE_FIELDS
_LEFT_OUT = "-"


def known_fields(cases: Iterable[Case]) -> list[str]:
    return [*_FIELDS, *sorted({tag for case in cases for tag in case.tags})]


def sendable(case: Case) -> dict[str, str]:
    """The case's tags, with those of its scope also under their standard names."""
    return case.tags | scope_of(case.tags)


def request_names(send: Mapping[str, str], cases: Iterable[Case]) -> dict[str, str]:
    """Maps each field or tag that is sent to its name in a request. Expectations can't be sent."""
    known = known_fields(cases)
    names, problems = {field: field for field in _FIELDS}, Problems("--send")
    for ours, theirs in send.items():
        if (field := spelled_as(ours, known)) is None:
            hint = suggest(ours, known) or f" (there are: {listed(known, 20)})"
            problems.add(ours, f"not a request field or a tag{hint}")
        elif not theirs.strip() or (field, theirs) == (QUESTION, _LEFT_OUT):
            problems.add(ours, "give the name that the system knows it by")
        else:
            names[field] = theirs.strip()
    names = {ours: theirs for ours, theirs in names.items() if theirs != _LEFT_OUT}
    for theirs in set(names.values()):
        if len(both := [ours for ours in names if names[ours] == theirs]) > 1:
            problems.add(theirs, f"would be {' and '.join(both)}: leave one out with FIELD=-")
    problems.raise_any()
    return names


def plan_sessions(
    cases: Iterable[Case], sent: Collection[str], trials: Mapping[str, int]
) -> list[Session]:
    """`trials` says how often to ask a case. A conversation is always asked whole."""
    groups: dict[tuple[bool, str], list[tuple[int, Case]]] = {}
    for case in cases:
        number = case.tags.get("turn_number", "")
        if number.isdecimal():  # Several conversations may share a family.
            conversation = case.id.rpartition("/")[0] or case.family or case.id
            groups.setdefault((True, conversation), []).append((int(number), case))
        else:
            groups[False, case.id] = [(1, case)]
    sessions, asked = list[Session](), list[Case]()
    for (is_conversation, _), numbered in groups.items():
        own = [case for _, case in sorted(numbered, key=lambda pair: pair[0])]
        if times := max(trials.get(case.id, 0) for case in own):
            asked += own
            turns = tuple(_turn(case, sent) for case in own)
            sessions += (
                Session(digest_of([trial, turns]), trial, turns, is_conversation)
                for trial in range(1, times + 1)
            )
    _require_askable(asked)
    return sorted(sessions, key=lambda session: session.trial)


def question_count(sessions: Iterable[Session]) -> int:
    return sum(len(session.turns) for session in sessions)


def _turn(case: Case, sent: Collection[str]) -> Turn:
    scope = {name: value for name, value in sendable(case).items() if name in sent}
    return Turn(case.id, case.question or "", scope)


def _require_askable(cases: list[Case]) -> None:
    blank = [c.id for c in cases if c.question is None or isinstance(c.question, Erased)]
    if blank:
        raise LedgerError(
            f"there is no question to ask for {counted(len(blank), 'case')}: {listed(blank)}. "
            "Add it with `ledger cases add`, or retire the case"
        )
    if erased := [case.id for case in cases if case.expectations.are_erased]:
        raise LedgerError(
            f"the expectations of {listed(erased)} were erased, so no answer could be scored. "
            "Add them again with `ledger cases add`, or retire the case"
        )


def spread(sessions: Sequence[Session], count: int) -> list[Session]:
    """Picks sessions at even steps from the first to the last, since neighbours are often alike."""
    last, steps = len(sessions) - 1, min(count, len(sessions))
    return [sessions[step * last // max(steps - 1, 1)] for step in range(steps)]
