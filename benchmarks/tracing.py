"""What tracing adds to a program that does nothing but allocate, on PoCL."""

import statistics
import subprocess

from benchmarks.harness import BUILD, HIWATER, Command, in_turns, print_table

TRACED = [HIWATER, "leaks", "--"]


def allocate(wrapper: Command, calls: int) -> list[float]:
    command = [*wrapper, str(BUILD / "benchmarks" / "allocation_loop"), str(calls)]
    return [
        float(word) for word in subprocess.check_output(command, stderr=subprocess.DEVNULL).split()
    ]


def tracing_time() -> bool:
    """One allocation and its release: medians of 9 turns of a million. Target: 2 µs added."""
    alone, traced = in_turns(
        [lambda: allocate([], 10**6)[0], lambda: allocate(TRACED, 10**6)[0]], 9
    )
    added = statistics.median(b - a for a, b in zip(alone, traced, strict=True))
    figures = [statistics.median(alone), statistics.median(traced), added]
    print_table(["alone", "traced", "added"], [[f"{seconds * 1e6:.2f} µs" for seconds in figures]])
    return added <= 2e-6


def tracing_memory() -> bool:
    """With 1,000 live allocations and 16 stacks. Target: no growth with the number of calls."""
    rows = []
    sizes = []
    for calls in (10**6, 10**7):
        alone, (_, traced, trace_bytes) = allocate([], calls)[1], allocate(TRACED, calls)
        sizes.append((traced - alone, trace_bytes))
        rows.append([f"{calls:,}", f"{traced - alone:.0f} KiB", f"{trace_bytes / 1024:.0f} KiB"])
    print_table(["calls", "added to the program's peak", "trace file"], rows)
    return sizes[1][0] < sizes[0][0] + 1024 and sizes[1][1] == sizes[0][1]


BENCHMARKS = [tracing_time, tracing_memory]
