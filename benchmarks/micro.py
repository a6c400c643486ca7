"""The harness beside Google Benchmark, on the same bodies."""

import json
import statistics
from functools import partial
from pathlib import Path

from benchmarks.harness import BUILD, ROOT, in_turns, median_ratio, print_table, wall_seconds

PROGRAMS = BUILD / "benchmarks"


def by_hiwater(pattern: str, program: str = "bodies_in_hiwater") -> tuple[float, float]:
    """The figure, and how long it took to get, start-up included."""
    took = wall_seconds([str(PROGRAMS / program), "--filter", pattern, "--json", "h.json"])
    (result,) = json.loads(Path("h.json").read_text())["results"]
    return result["metrics"]["time"]["value"], took


def by_google(pattern: str) -> tuple[float, float]:
    flags = [f"--benchmark_filter={pattern}", "--benchmark_out=g.json"]
    took = wall_seconds([str(PROGRAMS / "bodies_in_google"), *flags])
    (result,) = json.loads(Path("g.json").read_text())["benchmarks"]
    return result["real_time"] * 1e-9, took


def spread(figures: tuple[float, ...]) -> float:
    """The relative deviation of ten repeats. One such figure is mostly luck, hence the mean."""
    tens = [figures[start : start + 10] for start in range(0, len(figures), 10)]
    return statistics.mean(statistics.stdev(ten) / statistics.median(ten) for ten in tens)


def harness_figures() -> bool:
    """Five times ten repeats, in turn. Targets: within 5%, 5 times sooner, and no more spread."""
    rows = []
    met = True
    for steps in (40, 4_000, 800_000):
        turns = [(*by_hiwater(f"n={steps}$"), *by_google(f"/{steps}$")) for _ in range(50)]
        ours, our_wait, theirs, their_wait = zip(*turns, strict=True)
        apart, sooner = median_ratio(ours, theirs) - 1, median_ratio(their_wait, our_wait)
        figures = [f"{statistics.median(own) * 1e9:,.1f} ns" for own in (ours, theirs)]
        spreads = [f"{spread(own):.1%}" for own in (ours, theirs)]
        rows.append([*figures, f"{apart:+.1%}", f"{sooner:.0f}×", *spreads])
        met = met and abs(apart) <= 0.05 and sooner >= 5 and spread(ours) <= spread(theirs)
    print_table(["hiwater", "Google Benchmark", "apart", "sooner", "our spread", "theirs"], rows)
    return met


def harness_overheads() -> bool:
    """Targets: under 1 ns an iteration, under 100 µs a scope, and no slower to compile."""

    def compile_time(source: str) -> float:
        path = str(ROOT / "benchmarks" / source)
        return wall_seconds(["g++", "-std=c++20", "-O2", f"-I{ROOT}/include", "-c", path])

    loops = [by_hiwater("empty")[0], by_google("empty")[0]]
    scope = by_hiwater("empty", "empty_scope")[0]
    sources = ["bodies_in_hiwater.cpp", "bodies_in_google.cpp"]
    compiles = in_turns([partial(compile_time, source) for source in sources], 7)
    rows = [
        ["an empty iteration", *(f"{seconds * 1e9:.2f} ns" for seconds in loops)],
        ["an empty scope", f"{scope * 1e6:.0f} µs", ""],
        ["compiling the file", *(f"{statistics.median(own):.2f} s" for own in compiles)],
    ]
    print_table(["", "hiwater", "Google Benchmark"], rows)
    return loops[0] < 1e-9 and scope < 100e-6 and median_ratio(*compiles) <= 1


BENCHMARKS = [harness_figures, harness_overheads]
