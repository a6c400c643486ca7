"""Answers that need a free core. A busy machine rightly gives others, so no test asks for these."""

import json
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness import BUILD, HIWATER, Command, print_table

RUNS = 20
PIPELINES = "for i in $(seq 200); do ls / | wc -l; done"
POOL = """
import multiprocessing, time
rows = [str(i) for i in range(10**6)]
def work(_):
    held = b"x" * (50 << 20), sum(map(len, rows))
    time.sleep(0.5)
with multiprocessing.get_context("fork").Pool(3) as pool: pool.map(work, range(6), 1)"""


def answer_of(program: Command, *arguments: str) -> Any:
    Path("answer.json").unlink(missing_ok=True)
    subprocess.run([*program, "--json=answer.json", *arguments], capture_output=True, check=False)
    return json.loads(Path("answer.json").read_text())


def has_exact_peak(*command: str) -> bool:
    (result,) = answer_of([HIWATER, "run"], "--", *command)["results"]
    return "incomplete" not in result["metrics"]["host_peak"]


def suggests_together() -> bool:
    notes = answer_of([HIWATER, "versus"], "--time=1ms", "true", "true")["notes"]
    return "--together" in "".join(notes)


def gpu_time_agrees_with_pocl() -> bool:
    results = answer_of([str(BUILD / "tests/harness_opencl")], "--filter=spin")["results"]
    return all(
        abs(metrics["gpu_time"]["value"] / metrics["own_profile"]["value"] - 1) <= 0.02
        for metrics in (result["metrics"] for result in results)
    )


def answers_on_a_quiet_machine() -> bool:
    """In how many of 20 runs each holds. Target: 15."""
    claims: dict[str, Callable[[], bool]] = {
        "the peak of 200 shell pipelines is exact": partial(has_exact_peak, "sh", "-c", PIPELINES),
        "the peak of a forked Python pool is exact": partial(
            has_exact_peak, sys.executable, "-c", POOL
        ),
        "an unsure `versus` of `true` suggests `--together`": suggests_together,
        "`gpu_time` is within 2% of PoCL's own event profile": gpu_time_agrees_with_pocl,
    }
    counts = {claim: sum(holds() for _ in range(RUNS)) for claim, holds in claims.items()}
    print_table(["claim", "holds"], [[claim, str(count)] for claim, count in counts.items()])
    return min(counts.values()) >= 15


BENCHMARKS = [answers_on_a_quiet_machine]
