"""Expands `*.csv` where the shell has not: cmd and PowerShell pass it on as it is.

click can do this on Windows, but to every argument, so that a reason or a case id that holds `*`
or `%NAME%` would change too. It also leaves the matches unsorted.
"""

import glob
import os

import click


def expand_patterns(_: click.Context, __: click.Parameter, files: tuple[str, ...]) -> list[str]:
    """A callback for an argument that takes several files."""
    return [path for given in files for path in _matches(given)]


def _matches(given: str) -> list[str]:
    """A pattern that matches nothing is kept, so that it is reported as a missing file."""
    if not ("*" in given or "?" in given) or os.path.lexists(given):
        return [given]
    # Brackets are ordinary in Windows' file names, and are no wildcard in cmd.
    pattern = os.path.expanduser(given).replace("[", "[[]")  # noqa: PTH111
    return sorted(glob.glob(pattern, recursive=True)) or [given]  # noqa: PTH207
