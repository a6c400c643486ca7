"""`make bench` runs every side-by-side benchmark; `make bench ONLY=NAME` runs those so named."""

import os
import sys
import tempfile

from benchmarks import (
    building,
    importing,
    long_history,
    micro,
    monitors,
    phases,
    python_api,
    quiet_machine,
    revisions,
    run_accuracy,
    run_cost,
    teams,
    tracing,
    unchanged_code,
    verdicts,
    versus,
    why,
)
from benchmarks.harness import Benchmark

MODULES = [
    run_accuracy,
    quiet_machine,
    run_cost,
    monitors,
    tracing,
    why,
    phases,
    micro,
    importing,
    python_api,
    verdicts,
    versus,
    unchanged_code,
    revisions,
    long_history,
    teams,
    building,
]
BENCHMARKS: list[Benchmark] = [each for module in MODULES for each in module.BENCHMARKS]


def main(names: list[str]) -> int:
    chosen = [b for b in BENCHMARKS if not names or any(name in b.__name__ for name in names)]
    if not chosen:
        print("choose among:", *(b.__name__ for b in BENCHMARKS), file=sys.stderr)
        return 2
    missed = []
    for benchmark in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            print(f"\n### {benchmark.__name__}\n\n{benchmark.__doc__}\n", flush=True)
            if not benchmark():
                missed.append(benchmark.__name__)
    print("\nTargets missed:", ", ".join(missed) or "none")
    return 1 if missed else 0


sys.exit(main(sys.argv[1:]))
