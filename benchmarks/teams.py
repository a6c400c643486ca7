"""Large jobs, many writers, and a long history."""

import json
import random
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

from benchmarks.harness import HIWATER, MIB, cost_of, print_table
from tests.support.git import git
from tests.support.postgresql import Postgresql
from tests.support.program import wait_until
from tests.support.ranks import write_rank
from tests.support.records import record


def merging_ranks() -> bool:
    """8 ranks a node, with a GPU each and full timelines. Targets: linear, and under 32 MiB."""
    costs = []
    for count in (1_000, 10_000):
        for number in range(count):
            timeline = [[at / 25.6, random.randrange(1000)] for at in range(256)]
            devices = [(f"GPU-{number}", "process", timeline)]
            write_rank(str(count), number, count, timeline, f"n{number // 8}", devices=devices)
        costs.append(cost_of([HIWATER, "show", str(count)], 5))
    rows = [
        [n, f"{s:.2f} s", f"{size / MIB:.1f} MiB"]
        for n, (s, size) in zip(("1,000", "10,000"), costs, strict=True)
    ]
    print_table(["ranks", "hiwater show", "its peak"], rows)
    return costs[1][0] <= 11 * costs[0][0] and costs[1][1] < 32 * MIB


def writers_on_postgresql() -> bool:
    """32 writers of 25 records, and two restarts of the server. Target: all are stored."""
    statuses: list[int] = []
    with Postgresql() as server:
        url = server.new_database()

        def write(writer: int) -> None:
            for number in range(25):
                line = json.dumps(record(f"writer{writer}", number)).encode()
                command = [HIWATER, "import", "--db", url, "-"]
                statuses.append(
                    subprocess.run(command, input=line, stdout=subprocess.DEVNULL).returncode
                )

        def restart() -> None:
            wait_until(lambda: len(statuses) >= 200)
            server.control("restart", "--mode=fast")
            wait_until(lambda: len(statuses) >= 500)
            server.control("restart", "--mode=immediate")  # As in a crash.

        (restarts := threading.Thread(target=restart)).start()
        with ThreadPoolExecutor(32) as writers:
            list(writers.map(write, range(32)))
        restarts.join()
        stored = subprocess.check_output([HIWATER, "export", "--db", url, "--json=-"]).count(b"\n")
    print_table(
        ["written", "failed", "stored"], [[len(statuses), sum(map(bool, statuses)), stored]]
    )
    return stored == 800 and not any(statuses)


def check_on_a_long_history() -> bool:
    """1,000 benchmarks by 5,000 commits, in a repository that has them. Target: under 1 s."""
    git("init", "--quiet", "--initial-branch=main")
    commit = "commit refs/heads/main\ncommitter test <test@example.invalid> {} +0000\ndata 0\n"
    stream = "".join(commit.format(1_700_000_000 + 60 * number) for number in range(5_000))
    subprocess.run(["git", "fast-import", "--quiet"], input=stream.encode(), check=True)
    hashes = git("rev-list", "--reverse", "main").split()
    for first in range(0, 5_000, 250):
        lines = []
        for own in hashes[first : first + 250]:
            runner = random.choice([1, 1.2])
            values = [runner * random.gauss(1, 0.02) for _ in range(1_000)]
            values[0] *= 1.3 if own == hashes[-1] else 1
            results = [record(f"case{n}", value)["results"][0] for n, value in enumerate(values)]
            lines.append(json.dumps(record(commit=own) | {"results": results}))
        subprocess.run(
            [HIWATER, "import", "-"],
            input="\n".join(lines).encode(),
            check=True,
            capture_output=True,
        )
    seconds, size = cost_of([HIWATER, "check", "--json=c.json"], 7, status=1)
    with open("c.json") as answer:
        worse = [v["name"] for v in json.load(answer)["verdicts"] if v["verdict"] == "worse"]
    print_table(
        ["hiwater check", "its peak", "found"],
        [[f"{seconds:.2f} s", f"{size / MIB:.0f} MiB", *worse]],
    )
    return seconds < 1 and "case0" in worse


BENCHMARKS = [merging_ranks, writers_on_postgresql, check_on_a_long_history]
