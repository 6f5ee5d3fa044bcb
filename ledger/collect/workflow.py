"""`collect`: asks a system every release case, and stores its answers as a run."""

import sys
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from time import perf_counter

from msgspec.structs import replace

from ledger.collect.asking import Asker, System
from ledger.collect.records import Collected, Collecting, Failure, Reply, Session
from ledger.collect.replies import has_answer_field, has_result, read_replies
from ledger.collect.saved_replies import SavedReplies, saved_replies
from ledger.collect.sessions import plan_sessions, request_names
from ledger.model import limits
from ledger.model.bundled import bundled
from ledger.model.cases import RELEASE_ROLES, Case
from ledger.model.digests import digest_of, short_id, to_json
from ledger.model.errors import LedgerError, Problems
from ledger.model.names import counted, fold, listed, quoted, suggest
from ledger.model.options import File, with_defaults
from ledger.model.runs import RunFile
from ledger.store.cases import read_cases
from ledger.store.engines import Sqlite
from ledger.store.suites import Suite, Version
from ledger.workflows.ingest.admission import Admission
from ledger.workflows.ingest.facts import ci_facts
from ledger.workflows.ingest.store_run import settle_directions, store_run
from ledger.workflows.workspace import DEFAULT_SUITE, Workspace, version_of

_BOUNDS = {
    "concurrency": (1, 1_000),
    "trials": (1, limits.MOST_TRIALS),
    "retries": (0, 100),
    "warmup": (0, 10_000),
}


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with a message that says how many answers were saved."""


def collect(workspace: Workspace, name: str, given: Collecting) -> Collected:
    """Asks without locking the ledger, then stores the run under the suite version it asked."""
    started = perf_counter()
    options = _checked(given)
    workspace = Workspace(
        workspace.database, DEFAULT_SUITE if workspace.suite is None else workspace.suite
    )
    suite, version, cases = _prepare(workspace, name, options)
    names = request_names(options["send"], cases)
    sessions = plan_sessions(cases, names, options["trials"])
    # What a function named on a command line prints must not mix with that command's report.
    with redirect_stdout(sys.stderr) if isinstance(options["call"], str) else nullcontext():
        system = _system(options, list(names.values()))
        settings = [suite.name, name, system.identity, names, dict(options["facts"]), ci_facts()]
        with saved_replies(_resume_file(workspace, settings), fresh=options["fresh"]) as saved:
            resumed = _ask(Asker(system, options, names), sessions, saved, options)
            replies = [saved.replies[s.key, turn.case_id] for s in sessions for turn in s.turns]
            try:
                replies = _fail_empty(replies, cases, options)
                file = replace(read_replies(replies, system.name, options["columns"]), name=name)
                with workspace.database.write() as connection:
                    parent = (
                        workspace.run(connection, options["parent"]) if options["parent"] else None
                    )
                    _, run = store_run(connection, suite, file, Admission(version), options, parent)
                    (run,) = settle_directions(connection, suite, options, [run])
            except LedgerError as error:
                raise LedgerError(*error.problems, _resume_advice(saved)) from None
    failures = [
        Failure(result.case_id, result.trial, result.status, result.error or "")
        for result in file.results
        if result.status != "ok"
    ]
    retries, seconds = sum(len(r.retries) for r in replies), round(perf_counter() - started, 3)
    return Collected(
        suite.name, run, len(replies) - len(failures), failures, retries, resumed, seconds
    )


def _checked(given: Collecting) -> Collecting:
    problems, known = Problems(), Collecting.__annotations__
    for key in given.keys() - known:
        problems.add("", f"collect has no option {key!r}{suggest(key, known)}")
    problems.raise_any()
    options = with_defaults(Collecting, given)
    if (options["call"] is None) == (options["url"] is None):
        problems.add("", "name the system with one of --call MODULE:FUNCTION and --url URL")
    if options["header_env"] and options["url"] is None:
        problems.add("--header-env", "only --url has headers")
    for key, (least, most) in _BOUNDS.items():
        if type(value := options.get(key)) is not int or not least <= value <= most:
            why = f"expected a whole number from {least} to {most:,}, got {quoted(value)}"
            problems.add(f"--{key}", why)
    if type(options["timeout"]) not in (int, float) or not 0 < options["timeout"] <= 86_400:
        why = f"expected seconds, above 0 and up to 86,400; got {quoted(options['timeout'])}"
        problems.add("--timeout", why)
    problems.raise_any()
    return options


def _prepare(
    workspace: Workspace, name: str, options: Collecting
) -> tuple[Suite, Version, list[Case]]:
    """Reads the cases and rehearses the write, to find a bad option before anything is asked."""
    with workspace.database.rehearse() as connection:
        suite = workspace.suite_to_write(connection)
        version = version_of(connection, suite)
        parent = workspace.run(connection, options["parent"]) if options["parent"] else None
        empty = RunFile("", name, {}, [], {})
        store_run(connection, suite, empty, Admission(version), options, parent)
        cases = [c for c in read_cases(connection, version).values() if c.role in RELEASE_ROLES]
    if not cases:
        raise LedgerError(f"suite {suite.name!r} has no replay or holdout case to ask")
    return suite, version, cases


def _system(options: Collecting, fields: list[str]) -> System:
    if options["call"] is not None:
        from ledger.collect.function import Function

        return Function(options["call"], fields)
    from ledger.collect.endpoint import Endpoint

    return Endpoint(str(options["url"]), options["header_env"])


def _resume_file(workspace: Workspace, settings: object) -> Path:
    """The path for saved replies: beside a SQLite ledger, and named by a digest of `settings`."""
    backend = workspace.database.backend
    file = backend.path if isinstance(backend, Sqlite) else None
    key = short_id(digest_of([file.name if file else backend.name, settings]))
    return (file.parent if file else Path()) / f".ledger-collect-{key}.jsonl"


def _ask(asker: Asker, sessions: list[Session], saved: SavedReplies, options: Collecting) -> int:
    """Asks the sessions that have no saved answer. Returns how many answers were reused.

    A conversation that was cut short starts again, since the system may have forgotten it.
    """

    def is_answered(session: Session) -> bool:
        found = (saved.replies.get((session.key, turn.case_id)) for turn in session.turns)
        return all(reply and reply.status == "ok" for reply in found)

    waiting = [session for session in sessions if not is_answered(session)]
    total = sum(len(session.turns) for session in sessions)
    resumed = done = total - sum(len(session.turns) for session in waiting)

    def keep(session: Session, reply: Reply) -> None:
        nonlocal done
        if earlier := saved.replies.get((session.key, reply.case_id)):  # No failure is forgotten.
            failed = [f"{earlier.error}; asked again on resuming"] if earlier.error else []
            reply = replace(reply, retries=(*earlier.retries, *failed, *reply.retries))
        saved.add(session.key, reply)
        done += 1
        if options["progress"]:
            options["progress"]("Asking", done, total)

    try:
        asker.ask(waiting, keep)
    except KeyboardInterrupt:
        raise Interrupted(f"interrupted: {_resume_advice(saved)}") from None
    return resumed


def _resume_advice(saved: SavedReplies) -> str:
    answers = sum(reply.status == "ok" for reply in list(saved.replies.values()))
    return (
        f"no run was stored; {counted(answers, 'answer')} saved. Run the command again to go on "
        "from there, or add --fresh to start over"
    )


def _fail_empty(replies: list[Reply], cases: list[Case], options: Collecting) -> list[Reply]:
    """Makes empty replies errors. Raises if all lack `answer`, which --column can still fix."""
    answered = [reply for reply in replies if reply.status == "ok"]
    needed = any(case.expectations.keywords for case in cases)
    labels = {fold(label) for case in cases for label in case.expectations.labels}
    empty = {id(reply) for reply in answered if not has_result(reply, options["columns"], labels)}
    unnamed = not any(has_answer_field(reply, options["columns"]) for reply in answered)
    if answered and unnamed and (needed or len(empty) == len(answered)):
        raise LedgerError(
            f"no reply has an 'answer' (the fields are: {listed(answered[0].fields) or 'none'}). "
            "Name it with --column THEIRS=answer"
        )
    return [
        replace(
            r,
            status="error",
            error=f"the reply holds no answer: {quoted(to_json(r.fields), 200)}",
            fields={},
        )
        if id(r) in empty
        else r
        for r in replies
    ]


def copy_example(folder: File) -> list[str]:
    """Write the bundled retriever, its knowledge base and its cases to a new folder."""
    import shutil

    try:
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(bundled("fixtures") / "rag", folder, ignore=ignored)
    except OSError as error:
        raise LedgerError(f"{folder}: {error.strerror or error}. Name a new folder") from None
    return sorted(path.name for path in Path(folder).iterdir())
