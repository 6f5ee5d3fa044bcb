"""Ingesting a tool's file, against ingesting the same results from the ledger's own format."""

from tests.benchmarks.harness import in_turn, ledger, ratio
from tests.formats.tools.files import (
    deepeval,
    deepeval_case,
    grade,
    inspect_eval,
    metric,
    promptfoo,
    promptfoo_row,
    sample,
)
from tests.support import write_rows

CASES = 10_000


def measure(folder):
    given = [(f"case-{n}", f"case-{n}?", n % 5 / 4) for n in range(CASES)]
    own = ({"id": c, "question": q, "answer": "An answer.", "m": m} for c, q, m in given)
    graded = ({"user_input": q, "response": "An answer.", "m": m} for _, q, m in given)
    files = {
        "promptfoo": promptfoo(
            folder / "p", *(promptfoo_row(c, grade("m", m)) for c, _, m in given)
        ),
        "Inspect": inspect_eval(folder / "i", *(sample(c, m=m) for c, _, m in given)),
        "DeepEval": deepeval(
            folder / "d", *(deepeval_case(c, q, metric("m", m)) for c, q, m in given)
        ),
        "ragas": write_rows(folder / "r.jsonl", *graded),
    }

    def ingest(file):
        return lambda: ledger("ingest", file, "--dry-run", "--db", folder / "ledger.db")

    floor = ingest(write_rows(folder / "own.jsonl", *own))
    used = in_turn(3, own=floor, **{tool: ingest(file) for tool, file in files.items()})
    for tool in files:
        work = f"Ingest {CASES:,} {tool} results, against JSON Lines"
        yield ratio(work, used[tool], used["own"], 3)
