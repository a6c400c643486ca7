"""What it costs to be measured by `hiwater run`."""

import platform
import re
import statistics
import sys
import time
from functools import partial
from pathlib import Path

from benchmarks.harness import (
    HIWATER,
    PEERS,
    ROOT,
    Command,
    in_turns,
    median_ratio,
    print_table,
    share_of_a_core,
    start,
    wall_seconds,
)

WRAPPERS = {
    "hiwater": [HIWATER, "run", "--"],
    "GNU time": ["/usr/bin/time"],
    "memory_profiler": [str(PEERS / "mprof"), "run", "-C", "-T", "0.01", "-o", "mprof.dat"],
}

PLAIN_BUILD = ["-DCMAKE_CXX_COMPILER_LAUNCHER=", "-DCMAKE_BUILD_TYPE=Debug"]

STEADY = "import time; held = b'x' * (500 << 20); time.sleep(20)"

# Forks of a 200 MiB parent that keep taking memory, giving it back, and starting programs.
BUSY = """
import os, random, subprocess, sys, time
held = b'x' * (200 << 20)
workers, end = int(sys.argv[1]), time.monotonic() + 20
for _ in range(workers - 1):
    if os.fork() == 0:
        while time.monotonic() < end:
            block = b'y' * random.randrange(1 << 20, 16 << 20)
            subprocess.run(['true'])
            time.sleep(random.random() * workers / 50)
        os._exit(0)
for _ in range(workers - 1):
    os.wait()
"""


def python(script: str, *arguments: str) -> Command:
    Path("job.py").write_text(script)
    return ["env", sys.executable, "job.py", *arguments]  # env keeps mprof out of the interpreter.


def start_up() -> bool:
    """Running `true`: medians of 500 turns. Target: at most 3 times GNU time's."""
    tools = {
        "hiwater": [*WRAPPERS["hiwater"], "true"],
        "GNU time": [*WRAPPERS["GNU time"], "true"],
        "hyperfine": ["hyperfine", "-N", "--runs=1", "--style=none", "true"],
    }
    for tarball in ROOT.glob(f"dist/*-{platform.machine()}.tar.gz"):
        wall_seconds(["tar", "-xf", str(tarball), "--strip-components=1"])
        tools["hiwater, portable"] = ["bin/hiwater", "run", "--", "true"]
    times = in_turns([partial(wall_seconds, command) for command in tools.values()], 500)
    ratios = [median_ratio(own, times[1]) for own in times]
    rows = [
        [name, f"{statistics.median(own) * 1e3:.1f} ms", f"{ratio:.2f}"]
        for name, own, ratio in zip(tools, times, ratios, strict=True)
    ]
    print_table(["tool", "time", "to GNU time"], rows)
    return ratios[0] <= 3


def observer_cpu() -> bool:
    """The observer's share of one core over 20 s. Targets: 0.5% when steady, 5% when busy."""
    jobs = [
        ("one steady process", STEADY, "1", 0.005),
        ("20 busy processes", BUSY, "20", 0.05),
        ("200 busy processes", BUSY, "200", 0.05),
    ]
    rows = []
    met = True
    for name, script, workers, target in jobs:
        shares = [share_of_a_core([*w, *python(script, workers)]) for w in WRAPPERS.values()]
        rows.append([name, *(f"{share:.2%}" for share in shares)])
        met = met and shares[0] <= target
    print_table(["job", *WRAPPERS], rows)
    return met


def slowdown_of_make() -> bool:
    """`make -j2` of part of hiwater, on two cores: medians of 15 turns. Target: under 3%."""
    wall_seconds(["cmake", str(ROOT), "-GUnix Makefiles", *PLAIN_BUILD])

    def build(wrapper: Command) -> float:
        wall_seconds(["make", "clean"])
        return wall_seconds(["taskset", "-c", "0,1", *wrapper, "make", "-j2", "hiwater_inject_gpu"])

    wrappers = [[], WRAPPERS["hiwater"], WRAPPERS["memory_profiler"]]
    bare, *wrapped = in_turns([partial(build, wrapper) for wrapper in wrappers], 15)
    slowdowns = [median_ratio(own, bare) - 1 for own in wrapped]
    row = [f"{statistics.median(bare):.2f} s", *(f"{slowdown:+.1%}" for slowdown in slowdowns)]
    print_table(["alone", "hiwater", "memory_profiler"], [row])
    return slowdowns[0] < 0.03


def observer_memory() -> bool:
    """Private memory at 1,000 samples a second, while processes come and go. Target: flat."""
    job = ["timeout", "--preserve-status", "62", "sh", "-c", "while :; do sleep 0.01; done"]
    sizes = []
    with start([HIWATER, "run", "--interval", "1ms", "--json", "r.json", *job]) as observer:
        for _ in range(4):
            time.sleep(15)
            status = Path(f"/proc/{observer.pid}/status").read_text()
            sizes.append(int(re.findall(r"RssAnon:\s+(\d+)", status)[0]))
    row = [*(f"{size} KiB" for size in sizes), f"{Path('r.json').stat().st_size} B"]
    print_table(["15 s", "30 s", "45 s", "60 s", "the record"], [row])
    return sizes[-1] <= sizes[0] + 32


BENCHMARKS = [start_up, observer_cpu, slowdown_of_make, observer_memory]
