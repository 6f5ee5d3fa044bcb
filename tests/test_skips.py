"""CI fails on a skip, and a plain run shows it."""

import os
import subprocess
import sys

import pytest

from tests.skips import NO_DATA
from tests.support import ROOT, write

SKIPS = {
    "fixture": "@pytest.fixture\ndef db(): pytest.skip('no server')\ndef test(db): pass",
    "call": "def test(): pytest.skip('no browser')",
    "mark": "@pytest.mark.skipif(True, reason='not today')\ndef test(): pass",
    "data": f"def test(): pytest.skip({NO_DATA!r})",
    "file": "pytest.importorskip('no_such_module')",
}


def run(kinds, *options):
    """Runs a passing test and these skips under the project's conftest. Returns what it printed."""
    write("test_passes.py", "def test(): pass")
    for kind in kinds:
        write(f"test_{kind}.py", f"import pytest\n{SKIPS[kind]}\n")
    command = sys.executable, "-m", "pytest", "-p", "tests.conftest", "-q", "-ra", *options
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    return done.returncode, done.stdout


def test_a_plain_run_passes_and_shows_each_skip():
    code, printed = run(SKIPS)
    assert (code, printed.count("SKIPPED")) == (0, 5)


@pytest.mark.parametrize("workers", ["0", "2"])
def test_every_kind_of_skip_fails(workers):
    code, printed = run(SKIPS, "--fail-on-skip", "--continue-on-collection-errors", "-n", workers)
    assert code == 1
    assert "SKIPPED" not in printed
    for reason in ("no server", "no browser", "not today", NO_DATA, "could not import"):
        assert f"unexpected skip: {reason}" in printed


@pytest.mark.parametrize(("kinds", "expected"), [(["data"], 0), (["data", "call"], 1)])
def test_without_data_excuses_that_skip_and_no_other(kinds, expected):
    code, printed = run(kinds, "--fail-on-skip", "--without-data", "-n", "1")
    assert (code, printed.count("SKIPPED")) == (expected, 1)
