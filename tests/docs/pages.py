"""Runs the commands that a docs page shows.

A block fenced as ```csv title="main.csv" is written to that file. Each line of a block fenced as
```console that starts with `$ ` is run, and must exit 0, or N if it ends in `# exits N`. The
lines under it must appear in what it prints; `…` stands for anything.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support import ROOT, write

_BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


def follow(page):
    """In the current folder. Returns the number of commands run."""
    launcher = Path(write(".bin/ledger", f'#!/bin/sh\nexec "{sys.executable}" -m ledger "$@"\n'))
    launcher.chmod(0o755)
    folders = launcher.parent.resolve(), Path(sys.executable).parent, os.environ["PATH"]
    environment = os.environ | {"PATH": os.pathsep.join(map(str, folders))}
    count = 0
    for language, title, body in _BLOCK.findall((ROOT / page).read_text(encoding="utf-8")):
        if title:
            write(title, body)
        for step in (
            re.split(r"^\$ ", body, flags=re.MULTILINE)[1:] if language == "console" else ()
        ):
            line, *shown = step.replace("\\\n", " ").splitlines()
            done = subprocess.run(
                line, shell=True, env=environment, capture_output=True, encoding="utf-8"
            )
            printed, wanted = done.stdout + done.stderr, re.search(r"# exits (\d)", line)
            assert done.returncode == (int(wanted[1]) if wanted else 0), f"{line}\n{printed}"
            for piece in (piece for text in shown for piece in text.split("…")):
                assert " ".join(piece.split()) in " ".join(printed.split()), f"{line}\n{printed}"
            count += 1
    return count
