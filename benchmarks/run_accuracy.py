"""What each tool says of process trees whose peak is known."""

import json
import subprocess
from pathlib import Path

from benchmarks.harness import BUILD, HIWATER, MIB, PEERS, Command, print_table, wall_seconds
from tests.support.workloads import HARD_PEAKS, TRUE_PEAKS


def by_hiwater(command: Command) -> tuple[float, bool]:
    """The peak, and whether it is marked as a lower bound."""
    wall_seconds([HIWATER, "run", "--json", "r.json", "--", *command])
    (result,) = json.loads(Path("r.json").read_text())["results"]
    peak = result["metrics"]["host_peak"]
    return peak["value"] / MIB, "incomplete" in peak


def by_gnu_time(command: Command) -> float:
    wall_seconds(["/usr/bin/time", "--format=%M", "--output=kib", *command])
    return int(Path("kib").read_text()) / 1024


def by_hyperfine(command: Command) -> float | None:
    """Older versions report no memory."""
    wall_seconds(["hyperfine", "-N", "--runs=1", "--export-json=h.json", " ".join(command)])
    (result,) = json.loads(Path("h.json").read_text())["results"]
    sizes = result.get("memory_usage_byte")
    return max(sizes) / MIB if sizes else None


def by_memory_profiler(command: Command) -> float | None:
    log = Path("mprof.dat")
    log.unlink(missing_ok=True)
    try:
        wall_seconds([str(PEERS / "mprof"), "run", "-C", "-T", "0.01", "-o", str(log), *command])
    except subprocess.CalledProcessError:
        return None
    lines = [line.split() for line in log.read_text().splitlines()]
    return max(float(line[1]) for line in lines if line[0] == "MEM")


def cell(said: float | None, truth: int, sign: str = "") -> str:
    if said is None:
        return "none"
    bold = "**" if abs(said - truth) > 0.02 * truth + 4 else ""
    return f"{bold}{sign}{said:.0f}{bold}"


def host_peak_accuracy() -> bool:
    """Peak in MiB; bold is wrong by more than 2% + 4 MiB. Target: hiwater is never bold."""
    rows = []
    for workload, truth in (TRUE_PEAKS | HARD_PEAKS).items():
        command = [str(BUILD / "tests" / "memory_workload"), workload]
        ours, is_marked = by_hiwater(command)
        peers = [cell(by(command), truth) for by in (by_gnu_time, by_hyperfine, by_memory_profiler)]
        rows.append([workload, str(truth), cell(ours, truth, "≥ " * is_marked), *peers])
    print_table(["tree", "truth", "hiwater", "GNU time", "hyperfine", "memory_profiler"], rows)
    return not any("**" in row[2] for row in rows)


BENCHMARKS = [host_peak_accuracy]
