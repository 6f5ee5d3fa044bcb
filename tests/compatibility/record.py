"""`python -m tests.compatibility.record` records the public surface.

With `--release`, it also records the corpus as the newest schema revision stores and exports it.
Do that once for each release, with that release's code; what was recorded never changes.
"""

import contextlib
import lzma
import os
import sys
import tempfile
from pathlib import Path

from ledger import Ledger
from ledger.store.database import REVISIONS
from tests.compatibility import corpus
from tests.compatibility.surface import surface

HERE = Path(__file__).resolve().parent


def record_release(revision):
    if (HERE / f"{revision}.jsonl.xz").exists():
        sys.exit(f"{revision} is recorded already")
    os.environ["LEDGER_ACTOR"] = "example"
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        corpus.fill("ledger.db")
        book = Ledger("ledger.db")
        book.export_bundle("whole.jsonl")
        (HERE / f"{revision}.jsonl.xz").write_bytes(lzma.compress(Path("whole.jsonl").read_bytes()))
        blocked = Ledger("ledger.db", suite="demo").decisions()[0].decision_id
        book.export_bundle(HERE / f"{revision}.decision.jsonl", decision_id=blocked)


if __name__ == "__main__":
    (HERE / "surface.txt").write_text("\n".join(surface()) + "\n", encoding="utf-8")
    if "--release" in sys.argv:
        record_release(REVISIONS[-1])
