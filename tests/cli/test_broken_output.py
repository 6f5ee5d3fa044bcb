"""Exit 1 means that nothing was stored, and no output becomes a command to a CI runner."""

import os
import re
import subprocess

import pytest

from tests.support import command, write_rows, write_scores


@pytest.fixture(autouse=True)
def _runs(lite):
    lite.ingest(*(write_scores(n, a=s) for n, s in (("main", 0.5), ("good", 1), ("bad", 0))))
    lite.promote("main")


def run_with_full(stream, *words):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: full}
        return subprocess.run(command(*words), text=True, **streams)


def test_a_lost_report_keeps_the_exit_code_of_what_was_stored(lite):
    assert run_with_full("stdout", "gate", "bad").returncode == 2
    assert run_with_full("stderr", "gate", "good", "-o", "/dev/full").returncode == 0
    done = run_with_full("stdout", "promote", "good")
    assert (done.returncode, lite.promotions()[-1].run) == (0, "good")
    assert "No space left" in done.stderr


def test_a_lost_report_is_an_error_where_nothing_was_stored():
    for words in (["runs"], ["ingest", "good.jsonl", "--dry-run"]):
        done = run_with_full("stdout", *words)
        assert (done.returncode, "error: standard output" in done.stderr) == (1, True)


def test_a_block_stays_2_when_standard_error_is_gone():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(command("gate", "bad", "-o", "x.md"), stdout=writer, stderr=writer)
    os.close(writer)
    closed = subprocess.run(["sh", "-c", '"$@" >&- 2>&-', "sh", *command("gate", "bad")])
    assert (done.returncode, closed.returncode) == (2, 2)


def test_no_line_is_a_command_to_a_ci_runner(cli):
    name, outputs = "::stop::\x1b[2J\n::error::x", []
    for length in range(60, 100, 3):
        answer = "w" * length + " ::error::no ##[error]no ##vso[task.complete]"
        write_rows("r.jsonl", {"id": "a", "score": 0, "answer": answer})
        outputs += [cli("ingest", "r.jsonl", "--name", name), cli("gate", name)]
    outputs += [cli("trend"), cli("runs"), cli("gate", name, "--format", "markdown")]
    text = "".join(done.out + done.err for done in outputs)
    assert "\\::error::no" in text
    assert not re.search(r"^\s*::|##(vso)?\[|\x1b", text, re.MULTILINE)
