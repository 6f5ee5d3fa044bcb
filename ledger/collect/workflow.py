"""`collect`: asks a system every release case, and stores its answers as a run."""

import sys
from collections import Counter
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from time import perf_counter

from msgspec.structs import replace

from ledger.collect.asking import Asker, System
from ledger.collect.bodies import Bodies
from ledger.collect.protocols.base import FINISH_REASON, LENGTH
from ledger.collect.records import Collected, Collecting, Exchange, Failure, Reply, Session
from ledger.collect.replies import ReplyReader, failed
from ledger.collect.saved_replies import SavedReplies, saved_replies
from ledger.collect.sessions import plan_sessions, spread
from ledger.model import limits
from ledger.model.bundled import bundled
from ledger.model.cases import RELEASE_ROLES, Case
from ledger.model.digests import digest_of, short_id
from ledger.model.errors import LedgerError, Problems
from ledger.model.listings import IngestedRun
from ledger.model.names import counted, quoted, suggest
from ledger.model.notes import cut_at_token_limit, request_advice, scope_not_sent
from ledger.model.options import File, with_defaults
from ledger.model.record import Record
from ledger.model.runs import Run, RunFile
from ledger.store.cases import read_cases
from ledger.store.database import Connection
from ledger.store.engines import Sqlite
from ledger.store.results import read_results
from ledger.store.suites import Suite, Version
from ledger.workflows.decide.case_reports import result_report
from ledger.workflows.ingest.admission import Admission
from ledger.workflows.ingest.facts import ci_facts
from ledger.workflows.ingest.store_run import settle_directions, store_run
from ledger.workflows.workspace import Workspace, version_of

_BOUNDS = {
    "concurrency": (1, 1_000),
    "trials": (1, limits.MOST_TRIALS),
    "retries": (0, 100),
    "warmup": (0, 10_000),
    "give_up_after": (0, 1_000),
    "smoke": (1, 100),
}


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with a message that says how many answers were saved."""


class _Job(Record, frozen=True):
    workspace: Workspace
    suite: Suite
    version: Version
    name: str
    options: Collecting
    system: str
    reader: ReplyReader
    asker: Asker


def collect(workspace: Workspace, name: str, given: Collecting) -> Collected:
    """Asks without locking the ledger, then stores the run under the suite version it asked."""
    started = perf_counter()
    options = _checked(given)
    suite, version, cases = _prepare(workspace, name, options)
    workspace = workspace.or_suite(suite.name)
    bodies, reader = Bodies(options, cases), ReplyReader(options["columns"], cases)
    # What a function named on a command line prints must not mix with that command's report.
    with redirect_stdout(sys.stderr) if isinstance(options["call"], str) else nullcontext():
        sessions = plan_sessions(cases, bodies.fields, 1 if options["smoke"] else options["trials"])
        system = _system(options, list(bodies.names.values()))
        asker = Asker(system, options, bodies, reader)
        job = _Job(workspace, suite, version, name, options, system.name, reader, asker)
        if options["smoke"]:
            collected = _smoke(job, spread(sessions, options["smoke"]), cases)
        else:
            facts = dict(options["facts"]), ci_facts()
            settings = [suite.name, name, system.identity, bodies.identity, facts]
            with saved_replies(_resume_file(workspace, settings), fresh=options["fresh"]) as saved:
                collected = _collect_all(job, sessions, saved)
    notes = collected.run.notes
    if unsent := bodies.unsent_scope(cases):
        notes = [*notes, scope_not_sent(unsent)]
    seconds = round(perf_counter() - started, 3)
    return replace(collected, run=replace(collected.run, notes=notes), seconds=seconds)


def _collect_all(job: _Job, sessions: list[Session], saved: SavedReplies) -> Collected:
    replies, resumed = _ask(job, sessions, saved)
    try:
        file = job.reader.read(replies, job.system)
        with job.workspace.database.write() as connection:
            _, run = _store(job, connection, file)
    except LedgerError as error:
        raise LedgerError(*error.problems, _resume_advice(saved)) from None
    return replace(_summary(job, run, replies, file), resumed=resumed)


def _smoke(job: _Job, sessions: list[Session], cases: list[Case]) -> Collected:
    """Does all that a real run does, in a transaction that is rolled back."""
    got: dict[str, Reply] = {}
    job.asker.ask(sessions, lambda _, reply: got.update({reply.case_id: reply}), give_up_after=0)
    replies = [got[turn.case_id] for session in sessions for turn in session.turns]
    try:
        file = job.reader.read(replies, job.system)
    except LedgerError as error:  # This is when the user most needs to see the replies.
        replies = [failed(reply, reply.error or str(error)) for reply in replies]
        file = job.reader.read(replies, job.system)
    with job.workspace.database.rehearse() as connection:
        stored, run = _store(job, connection, file)
        results = {result.case_id: result for result in read_results(connection, stored)}
    by_id = {case.id: case for case in cases}
    reports = [result_report(results[reply.case_id], by_id[reply.case_id]) for reply in replies]
    exchanges = [
        Exchange(reply.sent, reply.received, reply.protocol, report)
        for reply, report in zip(replies, reports, strict=True)
    ]
    return replace(_summary(job, replace(run, stored=False), replies, file), exchanges=exchanges)


def _store(job: _Job, connection: Connection, file: RunFile) -> tuple[Run, IngestedRun]:
    options, admission = job.options, Admission(job.version)
    parent = job.workspace.run(connection, options["parent"]) if options["parent"] else None
    file = replace(file, name=job.name, facts={"model": options["chat"]} if options["chat"] else {})
    stored, run = store_run(connection, job.suite, file, admission, options, parent)
    return stored, settle_directions(connection, job.suite, options, [run])[0]


def _summary(job: _Job, run: IngestedRun, replies: list[Reply], file: RunFile) -> Collected:
    failures = [
        Failure(result.case_id, result.trial, result.status, result.error or "")
        for result in file.results
        if result.status != "ok"
    ]
    if cut := [reply.case_id for reply in replies if reply.fields.get(FINISH_REASON) == LENGTH]:
        run = replace(run, notes=[*run.notes, cut_at_token_limit(cut)])
    retries = sum(len(reply.retries) for reply in replies)
    return Collected(job.suite.name, run, len(replies) - len(failures), failures, retries, 0, 0)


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
    if options["chat"] is not None and options["url"] is None:
        problems.add("--chat", "name the chat API's address with --url")
    elif options["chat"] is not None and not str(options["chat"]).strip():
        problems.add("--chat", "give the model's name")
    if options["body"] is not None and options["url"] is None:
        problems.add("--body", "only --url has a body")
    for key, (least, most) in _BOUNDS.items():
        if key == "smoke" and options["smoke"] is None:
            continue
        if type(value := options.get(key)) is not int or not least <= value <= most:
            why = f"expected a whole number from {least} to {most:,}, got {quoted(value)}"
            problems.add(f"--{key.replace('_', '-')}", why)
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

    return Endpoint(str(options["url"]), options["header_env"], is_chat=bool(options["chat"]))


def _resume_file(workspace: Workspace, settings: object) -> Path:
    """The path for saved replies: beside a SQLite ledger, and named by a digest of `settings`."""
    backend = workspace.database.backend
    file = backend.path if isinstance(backend, Sqlite) else None
    key = short_id(digest_of([file.name if file else backend.name, settings]))
    return (file.parent if file else Path()) / f".ledger-collect-{key}.jsonl"


def _ask(job: _Job, sessions: list[Session], saved: SavedReplies) -> tuple[list[Reply], int]:
    """Asks the sessions that have no saved answer. Returns all replies, and how many were reused.

    A conversation that was cut short starts again, since the system may have forgotten it.
    """
    options = job.options

    def replies_of(session: Session) -> list[Reply | None]:
        return [saved.replies.get((session.key, turn.case_id)) for turn in session.turns]

    def is_answered(session: Session) -> bool:
        return all(reply and job.reader.error(reply) is None for reply in replies_of(session))

    waiting = [session for session in sessions if not is_answered(session)]
    total = sum(len(session.turns) for session in sessions)
    resumed = done = total - sum(len(session.turns) for session in waiting)

    def keep(session: Session, reply: Reply) -> None:
        nonlocal done
        if earlier := saved.replies.get((session.key, reply.case_id)):  # No failure is forgotten.
            error = job.reader.error(earlier)
            again = [f"{error}; asked again on resuming"] if error else []
            reply = replace(reply, retries=(*earlier.retries, *again, *reply.retries))
        saved.add(session.key, reply)
        done += 1
        if options["progress"]:
            options["progress"]("Asking", done, total)

    # Where only earlier failures are left to ask, their failing again shows no dead system.
    is_second_try = resumed and all(any(replies_of(session)) for session in waiting)
    limit = 0 if is_second_try else options["give_up_after"]
    try:
        job.asker.ask(waiting, keep, limit)
    except KeyboardInterrupt:
        raise Interrupted(f"interrupted: {_resume_advice(saved)}") from None
    errors = job.asker.errors
    if limit and (done < total or (len(errors) == total and _shows_dead_system(sessions, errors))):
        if not resumed:
            saved.discard()
        raise _nothing_answered(job, total - resumed, saved)
    return [reply for session in sessions for reply in replies_of(session) if reply], resumed


def _nothing_answered(job: _Job, total: int, saved: SavedReplies) -> LedgerError:
    errors = job.asker.errors
    commonest, asked = Counter(errors).most_common(3), counted(len(errors), "question")
    what = f"gave up after {asked} of {total:,}" if len(errors) < total else f"asked {asked}"
    advice = request_advice(commonest[0][0]), _resume_advice(saved) if saved.replies else None
    return LedgerError(
        f"{job.system}: {what}, and none was answered. Nothing was stored",
        *(f"{count:,} failed with: {error}" for error, count in commonest),
        *filter(None, advice),
        "--smoke 1 shows a request and its reply; --give-up-after 0 stores a run of errors",
    )


def _shows_dead_system(sessions: list[Session], errors: list[str]) -> bool:
    """When a suite's only case fails, the fault may be that case's, which a run should record."""
    cases = {turn.case_id for session in sessions for turn in session.turns}
    return len(cases) > 1 or errors[0].startswith("ConnectError")


def _resume_advice(saved: SavedReplies) -> str:
    answers = sum(reply.status == "ok" for reply in list(saved.replies.values()))
    return (
        f"no run was stored; {counted(answers, 'answer')} saved. Run the command again to go on "
        "from there, or add --fresh to start over"
    )


def copy_example(folder: File) -> list[str]:
    """Write the bundled retriever, its knowledge base and its cases to a new folder."""
    import shutil

    try:
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(bundled("fixtures") / "rag", folder, ignore=ignored)
    except OSError as error:
        raise LedgerError(f"{folder}: {error.strerror or error}. Name a new folder") from None
    return sorted(path.name for path in Path(folder).iterdir())
