"""`hiwater import` of large inputs, beside Python's parser."""

import json
import random
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from benchmarks.harness import HIWATER, MIB, cost_of, has_corpus, print_table
from tests.support.corpus import unpack_django
from tests.support.endless_gzip import endless_gzip
from tests.support.program import measure

PARSE = """import json, sys, time
began = time.perf_counter()
json.load(open(sys.argv[1]))
print(time.perf_counter() - began)"""


def write_gbench_file(path: str, cases: int) -> None:
    """Laid out as Google Benchmark lays it out."""
    with open(path, "w") as file:
        file.write('{\n  "context": {"date": "2026-01-31T14:05:09Z"},\n  "benchmarks": [')
        for number in range(10 * cases):
            case, repetition = divmod(number, 10)
            name = f"BM_case_{case // 10}/{case % 10}"
            row = {"name": name, "family_index": case // 10, "per_family_instance_index": case % 10}
            row |= {"run_name": name, "run_type": "iteration", "repetitions": 10}
            row |= {"repetition_index": repetition, "threads": 1, "iterations": 100_000}
            times = {"real_time": 100 + random.random(), "cpu_time": 100 + random.random()}
            text = json.dumps(row | times | {"time_unit": "ns"}, indent=2)
            file.write(("," if number else "") + f"\n{text}".replace("\n", "\n    "))
        file.write("\n  ]\n}\n")


def cost_of_import(path: str | Path, runs: int) -> tuple[float, float]:
    """Each time into a new history."""
    command = [HIWATER, "import", "--db=h.db", str(path)]
    return cost_of(command, runs, prepare=lambda: Path("h.db").unlink(missing_ok=True))


def row_of(name: str, cost: tuple[float, float]) -> list[str]:
    return [name, f"{cost[0]:.2f} s", f"{cost[1] / MIB:.0f} MiB"]


def is_linear(small: tuple[float, float], large: tuple[float, float]) -> bool:
    return all(b <= 11 * a for a, b in zip(small, large, strict=True))


def import_gbench() -> bool:
    """Cases of 10 repetitions. Targets: faster than `json.load` parses them, and linear."""
    rows, costs, parses = [], [], []
    for cases, runs in ((10_000, 7), (100_000, 7)):
        write_gbench_file("g.json", cases)
        costs.append(cost_of_import("g.json", runs))
        parse = [sys.executable, "-c", PARSE, "g.json"]
        parses.append(statistics.median(float(subprocess.check_output(parse)) for _ in range(runs)))
        rows.append([*row_of(f"{cases:,}", costs[-1]), f"{parses[-1]:.2f} s"])
    print_table(["cases", "import", "its peak", "json.load"], rows)
    is_faster = all(cost[0] < parse for cost, parse in zip(costs, parses, strict=True))
    return is_faster and is_linear(*costs)


def import_django() -> bool:
    """Django's 1,662 ASV files, and ten machines' worth. Targets: under 2 s, and linear."""
    if not has_corpus():
        return False
    results = unpack_django(Path.cwd())
    once = cost_of_import(results, 3)
    original = results / "ubuntu-latest"
    for copy in range(9):
        folder = shutil.copytree(original, results / f"copy{copy}")
        for path in folder.iterdir():
            path.write_text(path.read_text().replace("ubuntu-latest", folder.name))
    tenfold = cost_of_import(results, 3)
    print_table(["machines", "import", "its peak"], [row_of("1", once), row_of("10", tenfold)])
    return once[0] < 2 and is_linear(once, tenfold)


def refusing_input() -> bool:
    """gzip streams that expand without end. Targets: 3 s of CPU time, and 1 GiB."""
    streams = {
        "lines of junk": ("", "0\n", 100_000),
        "a dmon log": ("# gpu sm fb\n", "0 0 0\n", 100_000),
        "nested JSON": ('{"hiwater": 1, "results": ', "[0,", 100_000),
        "JSON that expands like real data": ('{"hiwater": 1, "results": [', "0,", 100),
        "XML that expands like real data": ("<Catch2TestRun>\n", "<a0/>\n", 12),
    }
    rows, met = [], True
    for name, stream in streams.items():
        with endless_gzip(*stream) as pipe:
            outcome = measure(HIWATER, "show", "-", stdin=pipe)
        cost = outcome.value("cpu_time"), outcome.value("host_peak")
        rows.append(row_of(name, cost))
        met = met and outcome.status == 2 and cost[0] < 3 and cost[1] < 1024 * MIB
    print_table(["stream", "CPU time", "peak"], rows)
    return met


def many_metrics() -> bool:
    """One result with very many counters. Target: linear."""
    costs: dict[str, list[tuple[float, float]]] = {}
    for count in (4_000, 40_000):
        row = {"name": "a", "real_time": 1} | {f"c{number}": 1 for number in range(count)}
        Path("c.json").write_text(json.dumps({"benchmarks": [row]}))
        costs.setdefault("import", []).append(cost_of_import("c.json", 3))
        for command in ["show", "c.json"], ["compare", "c.json", "c.json"]:
            costs.setdefault(command[0], []).append(cost_of([HIWATER, *command], 3))
    rows = [[name, *(f"{seconds:.2f} s" for seconds, _ in both)] for name, both in costs.items()]
    print_table(["command", "4,000 counters", "40,000"], rows)
    return all(large[0] < 20 * small[0] for small, large in costs.values())


BENCHMARKS = [import_gbench, import_django, refusing_input, many_metrics]
