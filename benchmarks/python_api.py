"""The Python package beside timeit, pytest-benchmark and memory_profiler."""

import json
import os
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.harness import BUILD, in_turns, median_ratio, print_table, wall_seconds

PACKAGE = {"PYTHONPATH": str(BUILD / "python")}

EMPTY_FUNCTION = """
import json, statistics, time, timeit, hiwater
def empty(): pass
def test_it(benchmark):
    hiwater.benchmark(int, iterations=1)
    def timed(work):
        began = time.perf_counter()
        return work(), time.perf_counter() - began
    tools = [lambda: hiwater.benchmark(empty).time, lambda: timeit.timeit(empty) / 1e6]
    turns = [[timed(tool) for tool in tools] for _ in range(9)]
    rows = [[statistics.median(column) for column in zip(*tool)] for tool in zip(*turns)]
    took = timed(lambda: benchmark(empty))[1]
    json.dump([*rows, [benchmark.stats.stats.median, took]], open("figures.json", "w"))
"""

SMALL_AFTER_BIG = """
import hiwater, memory_profiler
def spike(mebibytes): b"x" * (mebibytes << 20)
for _ in range(7):
    spike(500)
    with hiwater.measure() as m: spike(100)
    idle = memory_profiler.memory_usage()[0]
    print(m.host_growth / 2**20, max(memory_profiler.memory_usage((spike, (100,)))) - idle)
"""


def python_benchmark() -> bool:
    """An empty function. Targets: no more than timeit, 10 times sooner than pytest-benchmark."""
    Path("test_it.py").write_text(EMPTY_FUNCTION)
    wall_seconds([sys.executable, "-m", "pytest", "test_it.py"], PACKAGE)
    ours, timeit, peer = figures = json.loads(Path("figures.json").read_text())
    names = ["hiwater.benchmark", "timeit", "pytest-benchmark"]
    rows = [
        [name, f"{f[0] * 1e9:.0f} ns", f"{f[1] * 1e3:.0f} ms"]
        for name, f in zip(names, figures, strict=True)
    ]
    print_table(["tool", "its figure", "answer after"], rows)
    return bool(ours[0] <= timeit[0] and 10 * ours[1] <= peer[1])


def python_import() -> bool:
    """Starting Python: medians of 60 turns. Target: `import hiwater` under 3 times `pass`."""
    programs = ["pass", "import hiwater", "import hiwater; hiwater.measure"]
    times = in_turns(
        [partial(wall_seconds, [sys.executable, "-c", p], PACKAGE) for p in programs], 60
    )
    rows = [
        [
            f"`{program}`",
            f"{statistics.median(own) * 1e3:.0f} ms",
            f"{median_ratio(own, times[0]):.2f}",
        ]
        for program, own in zip(programs, times, strict=True)
    ]
    print_table(["program", "time", "ratio"], rows)
    return median_ratio(times[1], times[0]) < 3


def python_small_after_big() -> bool:
    """MiB of a 100 MiB function after a 500 MiB one: the range of 7 tries. Target: within 2%."""
    output = subprocess.check_output(
        [sys.executable, "-c", SMALL_AFTER_BIG], env=os.environ | PACKAGE
    )
    ours, theirs = zip(*(map(float, line.split()) for line in output.splitlines()), strict=True)
    print_table(
        ["hiwater", "memory_profiler"],
        [[f"{min(own):.1f} to {max(own):.1f}" for own in (ours, theirs)]],
    )
    return all(abs(size - 100) <= 2 for size in ours)


BENCHMARKS = [python_benchmark, python_import, python_small_after_big]
