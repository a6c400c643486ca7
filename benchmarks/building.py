"""What a newcomer waits for."""

import os
import resource
import subprocess
from pathlib import Path

from benchmarks.harness import ROOT, print_table

FIRST_RELEASE = "f6d907c"


def cpu_seconds_of_make_run(revision: str) -> float:
    subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, revision], check=True)
    subprocess.run(["git", "-C", revision, "checkout", "--quiet", revision], check=True)
    env = os.environ | {"CCACHE_DIR": str(Path(revision, "empty-cache").resolve())}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(["make", "-C", revision, "run"], env=env, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def first_build() -> bool:
    """CPU time of `make run` in a fresh clone. Target: at most 40% of the first release's."""
    released, today = map(cpu_seconds_of_make_run, [FIRST_RELEASE, "HEAD"])
    row = [f"{released:.0f} s", f"{today:.0f} s", f"{today / released:.0%}"]
    print_table(["1.0", "today", "share"], [row])
    return today <= 0.4 * released


BENCHMARKS = [first_build]
