"""`hiwater devices` and `hiwater watch`, on the invented devices that the tests use."""

import statistics
import sys
from functools import partial
from pathlib import Path

from benchmarks.harness import (
    HIWATER,
    Command,
    in_turns,
    median_ratio,
    print_table,
    share_of_a_core,
    wall_seconds,
)
from tests.support.nvidia import Nvidia
from tests.support.sysfs import Sysfs, rocm_smi


def seconds_inside(sysfs: Sysfs, command: Command) -> float:
    """Timed from inside the namespace, since making one takes longer than hiwater does."""
    # rocm-smi exits 2 over sensors that the cards lack, so it is the output that is checked.
    stopwatch = 'a=$EPOCHREALTIME; "$@" > out; echo $a $EPOCHREALTIME > clock; grep -w 41 out'
    wall_seconds([*sysfs.before, "bash", "-c", stopwatch, "bash", *command])
    began, ended = map(float, Path("clock").read_text().split())
    return ended - began


def inventory() -> bool:
    """One inventory of two devices: medians of 30 turns. Target: 10 times sooner than the peer."""
    ours = [HIWATER, "devices"]
    amd = partial(seconds_inside, Sysfs(Path.cwd(), amd=2))
    nvidia = partial(wall_seconds, env=Nvidia(Path.cwd(), 2, {"quiet": 1}).env)
    races = {
        "rocm-smi": [partial(amd, ours), partial(amd, rocm_smi("--showmeminfo", "vram", "-u"))],
        "gpustat": [partial(nvidia, ours), partial(nvidia, [sys.executable, "-m", "gpustat"])],
    }
    rows = []
    ratios = []
    for peer, contenders in races.items():
        times = in_turns(contenders, 30)
        ratios.append(median_ratio(times[1], times[0]))
        medians = [f"{statistics.median(own) * 1e3:.1f} ms" for own in times]
        rows.append([peer, *medians, f"{ratios[-1]:.1f}"])
    print_table(["peer", "hiwater", "peer's time", "times sooner"], rows)
    return min(ratios) >= 10


def watch_cpu() -> bool:
    """Watching 8 devices for 20 s at the default interval. Target: under 0.5% of a core."""
    watch = [HIWATER, "watch", "--duration", "20s"]
    env = Nvidia(Path.cwd(), 8, {"quiet": 1}).env
    ours = [share_of_a_core(watch, env), share_of_a_core([*Sysfs(Path.cwd(), 8).before, *watch])]
    print_table(["NVIDIA", "AMD"], [[f"{share:.2%}" for share in ours]])
    return max(ours) < 0.005


BENCHMARKS = [inventory, watch_cpu]
