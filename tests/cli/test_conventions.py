"""What holds for every command: exit codes, streams and start-up."""

import inspect
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ledger import Ledger
from ledger.cli import cli as root
from ledger.model.options import Calibrating, Gating, Reading, declared
from tests.support import EXAMPLE, command, spawn, write, write_rows, write_scores


def test_exit_codes_follow_the_verdict(cli):
    assert cli("check", EXAMPLE).code == 0
    assert cli("check", EXAMPLE, "--candidate", "bigger-context").code == 2
    assert cli("check", EXAMPLE, "--candidate", "scoped-context").code == 0
    assert [cli("gate", run).code for run in ("bigger-context", "scoped-context")] == [2, 0]


@pytest.mark.parametrize(
    "line",
    [
        "",
        "gaet",
        "gate",
        "gate bigger-context --polcy x",
        "gate bigger-context --format yaml",
        "gate bigger-context -o nowhere/report.json",
        "gate bigger-context -o ledger.db",
        "gate bigger-context --policy absent.toml",
        "gate nobody",
        "history nobody",
        "show decision ffff",
        "replay --all abcd",
        "ingest absent.csv",
        "ingest .",
        "ingest r.jsonl --suite new --set novalue",
        "ingest r.jsonl --suite new --cutoffs x",
        "ingest r.jsonl --suite new --encoding klingon",
        "regressions --min-drop nan",
        "runs --db .",
    ],
)
def test_bad_usage_exits_1_with_nothing_printed_or_stored(cli, line):
    cli("ingest", EXAMPLE)
    write_scores("r", a=1)
    before = Path("ledger.db").read_bytes()
    done = cli(*line.split())
    assert (done.code, done.out) == (1, "")
    assert done.err
    assert Path("ledger.db").read_bytes() == before


def test_the_ledger_is_the_option_else_the_variable_else_the_default(cli, monkeypatch):
    cli("ingest", write_scores("r", a=1))
    monkeypatch.setenv("LEDGER_DB", "variable.db")
    cli("ingest", "r.jsonl")
    cli("--db", "before.db", "ingest", "r.jsonl")
    cli("ingest", "r.jsonl", "--db", "after.db")
    assert {path.stem for path in Path().glob("*.db")} == {"ledger", "variable", "before", "after"}


def test_the_demo_tells_its_story_and_leaves_nothing(cli, monkeypatch):
    monkeypatch.setenv("LEDGER_DB", "mine.db")
    done = cli("demo")
    assert done.code == 0
    assert all(
        word in done.out for word in ("BLOCK", "PASS", "synthetic", "regressed in", "IDENTICAL")
    )
    assert re.findall(r"(\w+) for the run", done.out) == ["UNDECIDED", "PASS", "BLOCK"]
    assert not list(Path().iterdir())


def imported_by(*arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *command(*arguments)[1:]],
        capture_output=True,
        text=True,
        check=True,
    )
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_start_up_imports_only_what_it_needs(cli):
    assert "sqlalchemy" not in imported_by("--help")
    cli("check", EXAMPLE)
    loaded = imported_by("history", "order-status")
    assert "sqlalchemy" in loaded
    assert not loaded & {"alembic", "jinja2", "httpx", "ledger.formats"}


def test_a_closed_pipe_keeps_the_verdict(cli):
    cli("check", EXAMPLE)
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(command("gate", "bigger-context"), stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (2, b"")


def test_output_survives_an_ascii_locale(cli):
    cli("ingest", write_scores("r", 退款=1))
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "退款" in spawn("cases", "list", env=environment).out


def test_a_long_file_shows_progress_on_a_terminal_only():
    write_rows("long.jsonl", *({"id": number, "score": 1} for number in range(4100)))
    assert "%" not in spawn("ingest", "long.jsonl", "--dry-run").err
    screen, terminal = pty.openpty()
    subprocess.run(
        command("ingest", "long.jsonl", "--dry-run"),
        stderr=terminal,
        stdout=subprocess.DEVNULL,
        check=True,
    )
    assert "%" in os.read(screen, 10_000).decode()


@pytest.mark.parametrize(
    "arguments",
    [
        ("ingest", "kb/a.csv", "-o", "kb/a.csv"),
        ("ingest", "kb/a.csv", "--db", "new.db", "-o", "new.db"),
        ("audit", "--name", "v1", "--faq", "kb/a.csv", "-o", "./kb/a.csv"),
        ("audit", "--name", "v1", "--docs", "kb", "-o", "kb/a.csv"),
    ],
)
def test_output_never_replaces_an_input(cli, arguments):
    text = "id,question,answer,score\na,When?,Now.,1\n"
    write("kb/a.csv", text)
    done = cli(*arguments)
    assert (done.code, "this command also uses" in done.err) == (1, True)
    assert (Path("kb/a.csv").read_text(), list(Path().glob("*.db"))) == (text, [])


def test_help_groups_every_command_with_the_everyday_ones_first(cli):
    listed = re.findall(r"^  ([a-z]+)  +[A-Z]", cli("--help").out, re.MULTILINE)
    assert listed[:3] == ["ingest", "gate", "promote"]
    assert sorted(listed) == sorted(root.list_commands(None))


@pytest.mark.parametrize(("method", "options"), [("gate", Gating), ("calibrate", Calibrating)])
def test_a_method_that_spells_out_its_keywords_has_the_declared_defaults(method, options):
    spelled = inspect.signature(getattr(Ledger, method)).parameters
    for keyword in declared(options).keys() - declared(Reading):
        assert (spelled[keyword].default or None) == (declared(options)[keyword].default or None)
