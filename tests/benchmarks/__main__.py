"""`python -m tests.benchmarks [NAME...]` runs each `bench_NAME.py`, or all of them.

A module's `measure(folder)` yields figures. Exits 1 if any misses its target.
"""

import compileall
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from tests.support import ROOT

known = sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)
if unknown := set(sys.argv[1:]) - set(known):
    sys.exit(f"no benchmark is named {', '.join(unknown)}; there are: {', '.join(known)}")

# As an installed package would be.
compileall.compile_dir(ROOT / "ledger", quiet=1)
missed = False
print("| Work | Measured | Target | Met | From |\n|---|---:|---:|---|---|")
for name in sys.argv[1:] or known:
    with tempfile.TemporaryDirectory() as folder:
        for work, measured, target, unit, detail in import_module(
            f"tests.benchmarks.bench_{name}"
        ).measure(Path(folder)):
            shown, goal = f"{measured:.2f}" if unit == "x" else f"{measured:.0f}", "|"
            if target is not None:
                missed |= measured > target
                goal = f"{target}{unit} | {'yes' if measured <= target else 'no'}"
            print(f"| {work} | {shown}{unit} | {goal} | {detail} |", flush=True)
sys.exit(missed)
