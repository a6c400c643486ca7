"""`hiwater why` beside memray and heaptrack: what each reports, and what each costs."""

import json
import os
import re
import statistics
import subprocess
import time
from pathlib import Path

from benchmarks.harness import BUILD, HIWATER, MIB, ROOT, Command, cost_of, print_table, start
from tests.support import hogs

PYTHON = str(ROOT / ".venv-stacks/bin/python")
WHY = [HIWATER, "why", "--quiet", "--gpu=none", "--json=why.json", "--"]
MEMRAY = [PYTHON, "-m", "memray", "run", "--quiet", "--force", "--aggregate", "-o", "memray.bin"]
HEAPTRACK = ["heaptrack", "-o", "heaptrack"]
ENV = {"PYTHONDONTWRITEBYTECODE": "", "OMP_NUM_THREADS": "1", "PYTHONHASHSEED": "0"}

ALLOCATING = """
import json
rows = [{"id": n, "name": f"row {n}", "tags": ["a", "b"], "text": "x" * 700} for n in range(20_000)]
for _ in range(25):
    parsed = json.loads(json.dumps(rows))
    index = {row["name"]: (row["id"], row["text"].upper()) for row in parsed}
"""

PANDAS = """
import numpy as np, pandas as pd
dice = np.random.default_rng(0)
for _ in range(12):
    table = pd.DataFrame({"key": dice.integers(0, 5000, 400_000), "value": dice.random(400_000)})
    table["name"] = table["key"].astype(str)
    means = table.groupby("name", as_index=False)["value"].mean()
    table.merge(means, on="name").sort_values("value_x")
"""

TRAINING = """
import sys, time, torch
layer = torch.nn.TransformerEncoderLayer(128, 4, 512, batch_first=True)
model = torch.nn.TransformerEncoder(layer, 4)
optimizer = torch.optim.AdamW(model.parameters())
for step in range(int(sys.argv[1])):
    with torch.cuda.nvtx.range(f"step {step}"):
        optimizer.zero_grad()
        with torch.cuda.nvtx.range("forward"):
            loss = model(torch.randn(16, 64, 128)).square().mean()
        with torch.cuda.nvtx.range("backward"):
            loss.backward()
        optimizer.step()
"""


def script(name: str, code: str) -> str:
    Path(name).write_text(code)
    return name


def profiled(command: Command) -> dict[str, float]:
    """The peak, and what of it lines hold."""
    assert start([*WHY, *command], ENV).wait() == 0
    result = json.loads(Path("why.json").read_text())["results"][0]
    rows = result["why"]["host"]
    return {
        "all": sum(row["bytes"] for row in rows),
        "lines": sum(row["bytes"] for row in rows if row["stack"]),
    }


def peak_by_memray(program: str) -> float:
    start([*MEMRAY, program], ENV).wait()
    ask = "import memray; print(memray.FileReader('memray.bin').metadata.peak_memory)"
    return float(subprocess.check_output([PYTHON, "-c", ask]))


def peak_by_heaptrack(program: str) -> float:
    start([*HEAPTRACK, PYTHON, program], ENV).wait()
    text = subprocess.check_output(["heaptrack_print", *Path().glob("heaptrack.*")], text=True)
    number, prefix = re.findall(r"peak heap memory consumption: ([\d.]+)(\w)", text)[0]
    return float(number) * 1000.0 ** "BKMG".index(prefix)


def why_accuracy() -> bool:
    """In MiB. Target: within 2% + 4 MiB of the peak of a run with no profiler."""
    programs = {
        "1 GiB of `np.zeros` untouched, and 200 MiB written": hogs.UNTOUCHED,
        "three spawned workers": hogs.SPAWNED,
        "three forks that only read their parent's list": hogs.FORKS_THAT_READ,
        "a fragmented heap": hogs.FRAGMENTED,
    }
    rows, met = [], True
    for name, code in programs.items():
        program = script("program.py", code)
        _, resident = cost_of([PYTHON, program], 3)
        ours = profiled([PYTHON, program])
        sizes = [resident, *ours.values(), peak_by_memray(program), peak_by_heaptrack(program)]
        rows.append([name, *(f"{size / MIB:,.0f}" for size in sizes)])
        met = met and abs(ours["all"] - resident) <= 0.02 * resident + 4 * MIB
    print_table(
        ["program", "resident", "hiwater", "of that, on lines", "memray", "heaptrack"], rows
    )
    return met


def cpu_seconds_of(process: subprocess.Popen[bytes]) -> float:
    _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode == 0, process.args
    return usage.ru_utime + usage.ru_stime


def side_by_side(plain: Command, wrapped: Command) -> list[float]:
    """Their CPU times, both at once on one core, where they meet the same speed."""
    core = str(min(os.sched_getaffinity(0)))
    both = [start(["taskset", "-c", core, *command], ENV) for command in (plain, wrapped)]
    return list(map(cpu_seconds_of, both))


def programs_cpu_seconds() -> float:
    metrics = json.loads(Path("why.json").read_text())["results"][0]["metrics"]
    return float(metrics["cpu_time"]["value"])


def added_in_the_program(command: Command) -> float:
    plain, _ = side_by_side(command, [*WHY, *command])
    return programs_cpu_seconds() / plain - 1


def added_by_the_observer(command: Command) -> float:
    """In a run by itself, since the observer's pace goes by the clock."""
    return cpu_seconds_of(start([*WHY, *command], ENV)) / programs_cpu_seconds() - 1


def added_by(peer: Command, command: Command) -> str:
    plain, wrapped = side_by_side(command, peer)
    return f"{wrapped / plain - 1:+.0%}"


def why_overhead() -> bool:
    """More CPU time: ours a median of 3 pairs. Targets: 5%, and 15% for the threads."""
    works = {
        "Python that allocates heavily": ([PYTHON, script("heavy.py", ALLOCATING)], 0.05),
        "pandas": ([PYTHON, script("tables.py", PANDAS)], 0.05),
        "PyTorch training, 100 steps with NVTX ranges": (
            [PYTHON, script("train.py", TRAINING), "100"],
            0.05,
        ),
        "threads that only `malloc`": (
            [str(BUILD / "benchmarks/malloc_threads"), "20000000"],
            0.15,
        ),
    }
    rows, met = [], True
    for name, (command, target) in works.items():
        start(command, ENV).wait()
        inside = statistics.median(added_in_the_program(command) for _ in range(3))
        outside = added_by_the_observer(command)
        memray = ["", ""]
        if command[0] == PYTHON:
            memray = [
                added_by([*MEMRAY, *flags, *command[1:]], command)
                for flags in ([], ["--trace-python-allocators"])
            ]
        shares = (f"{share:+.1%}" for share in (inside, outside, inside + outside))
        rows.append([name, *shares, *memray, added_by([*HEAPTRACK, *command], command)])
        met = met and inside + outside <= target
    peers = ["memray", "memray with Python's allocators", "heaptrack"]
    print_table(["work", "in the program", "in hiwater", "in all", *peers], rows)
    return met


SIZES = """
import glob, os, re
folder = os.path.dirname(os.environ["CUDA_INJECTION64_PATH"])
keeper = open(f"/proc/{os.getppid()}/status").read()
observer = open(f"/proc/{re.search(r'PPid:.(.*)', keeper)[1]}/status").read()
while "hiwater" in open(f"/proc/{(up := re.search(r'PPid:.(.*)', observer)[1])}/comm").read():
    observer = open(f"/proc/{up}/status").read()
files = sum(os.path.getsize(path) for path in glob.glob(folder + "/*") if ".so" not in path)
with open("sizes", "w") as sizes:
    print(1024 * int(re.search(r"RssAnon:(.*)kB", observer)[1]), files, time.time(), file=sizes)
"""


def why_on_a_long_run() -> bool:
    """PyTorch training steps. Targets: sizes within 2 MiB, and the report within 2 s."""
    program, rows = script("train.py", TRAINING + SIZES), []
    for steps in (40, 400):
        profiled([PYTHON, program, str(steps)])
        memory, files, ended = map(float, Path("sizes").read_text().split())
        rows.append((steps, memory, files, Path("why.json").stat().st_size, time.time() - ended))
    print_table(
        [
            "steps",
            "hiwater's memory",
            "its files",
            "the record",
            "from the last line to the report",
        ],
        [[n, *(f"{size / MIB:.1f} MiB" for size in sizes), f"{s:.2f} s"] for n, *sizes, s in rows],
    )
    short, long = rows
    return all(long[at] <= short[at] + 2 * MIB for at in (1, 2, 3)) and max(short[4], long[4]) <= 2


BENCHMARKS = [why_accuracy, why_overhead, why_on_a_long_run]
