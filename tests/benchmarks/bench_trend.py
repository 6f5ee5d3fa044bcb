"""How often `trend` marks a change of level, on seeded systems whose true levels are known."""

import random

from ledger import Ledger
from tests.benchmarks.harness import Figure

CASES, RUNS, SUITES = 200, 20, 25


def _pass_or_fail(chance):
    """Most cases nearly always pass or fail, and the rest are flaky."""
    rates = [chance.betavariate(0.6, 0.25) for _ in range(CASES)]
    scale = CASES / sum(rates)
    return lambda loss: [int(chance.random() < rate * (1 - loss * scale)) for rate in rates]


def _judged(chance):
    levels = [chance.betavariate(5, 1.5) for _ in range(CASES)]
    return lambda loss: [
        1 + min(4, max(0, round(4 * chance.gauss(level - loss, 0.12)))) for level in levels
    ]


def _marks(folder, ask, step):
    """The changes of level in a suite that loses `step` of its scale in each run of one trial."""
    (db := folder / "ledger.db").unlink(missing_ok=True)
    files = [folder / f"run-{run}.csv" for run in range(RUNS)]
    for run, file in enumerate(files):
        rows = (f"c{case},{score}" for case, score in enumerate(ask(run * step)))
        file.write_text("\n".join(["id,score", *rows]))
    book = Ledger(db)
    book.ingest(*files)
    changes = (point.metrics["score"].level_change for point in book.trend().runs)
    return [change for change in changes if change]


def measure(folder):
    chance = random.Random(1)
    for name, system in {"pass or fail": _pass_or_fail, "judged 1 to 5": _judged}.items():
        false = sum(len(_marks(folder, system(chance), 0)) for _ in range(SUITES))
        tested = SUITES * (RUNS - 1)
        detail = f"{false} of {tested} runs"
        yield Figure(
            f"{name}, unchanged: marks in 1,000 runs", 1e3 * false / tested, 10, "", detail
        )
        declines = (_marks(folder, system(chance), 0.01) for _ in range(SUITES))
        missed = sum(all(change.improved for change in found) for found in declines)
        detail = f"{missed} of {SUITES} suites"
        yield Figure(f"{name}, 1% lost a run: never marked", 100 * missed / SUITES, 10, "%", detail)
