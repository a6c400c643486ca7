"""How often code that has not changed turns a pipeline red, on a loaded machine."""

import os
import random
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import Process
from pathlib import Path

from benchmarks.harness import HIWATER, print_table
from benchmarks.versus import SPIN, compiler, gzip, python
from tests.support import action
from tests.support.git import commit, git

TRIALS = 120
COMMITS_A_HISTORY = 40


def status_of(*arguments: str) -> int:
    return subprocess.run([HIWATER, *arguments], capture_output=True).returncode


def commands() -> list[str]:
    """Each takes 20 to 40 ms on an idle core."""
    return [compiler(20), gzip(50_000), python(10_000)]


def by_versus() -> list[int]:
    trials = commands() * (TRIALS // 3)
    return [status_of("versus", "--time=1s", command, command) for command in trials]


def by_check() -> list[int]:
    """The recipe for a history from a declared first run on. Nothing later is accepted."""
    statuses = []
    for number, command in enumerate(commands()):
        database = f"--db={number}.db"
        for count in range(COMMITS_A_HISTORY + 1):
            commit()
            status_of("run", "--save", database, "--runs=5", "--", *command.split())
            status = status_of("check", database, *["--accept"] * (count == 0))
            statuses += [status] * (count > 0)
            time.sleep(0.5)  # So that a history meets several loads.
    return statuses


def by_action() -> list[int]:
    folder = Path.cwd()
    Path("origin").mkdir()
    os.chdir("origin")
    trials = commands() * (TRIALS // 3)
    commit()
    git("add", ".")
    commit()
    git("clone", "--quiet", ".", "../clone")
    os.chdir("../clone")
    commit()
    path = f"{Path(HIWATER).parent}:{os.environ['PATH']}"
    return [
        action.run_steps(folder, path, command=one, base="main", time="1s")[0] for one in trials
    ]


def in_a_folder_of_its_own(trial: Callable[[], list[int]]) -> list[int]:
    Path(trial.__name__).mkdir()
    os.chdir(trial.__name__)
    with open(os.devnull, "w") as nowhere:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(nowhere.fileno(), stream.fileno())
    return trial()


def come_and_go() -> None:
    dice = random.Random(27)
    while True:
        subprocess.run(["timeout", str(dice.uniform(0.1, 3)), SPIN, str(10**15), "8192"])
        time.sleep(dice.uniform(0, 2))


def unchanged_code() -> bool:
    """The three run at once, beside a load that comes and goes. Target: under 2 in 100 not 0."""
    trials = [by_versus, by_check, by_action]
    load = Process(target=come_and_go)
    load.start()
    try:
        with ProcessPoolExecutor(len(trials)) as pool:
            statuses = list(pool.map(in_a_folder_of_its_own, trials))
    finally:
        load.terminate()
    rows = [
        [trial.__name__.removeprefix("by_"), len(own), *map(own.count, (0, 1, 3))]
        for trial, own in zip(trials, statuses, strict=True)
    ]
    print_table(["gate", "trials", "exit 0", "exit 1", "exit 3"], rows)
    return all(own.count(0) > 0.98 * len(own) for own in statuses)


BENCHMARKS = [unchanged_code]
