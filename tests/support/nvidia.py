"""Drives the simulated NVML of tests/simulated.

As a program, it is the measured command: it takes the driver through a story of states, and stays
in each until hiwater has polled it.
"""

import json
import os
import sys
from pathlib import Path

from tests.support.program import BUILD, GIB, MIB, ROOT, measure, wait_until

US = "<us>"  # Becomes the pid of the measured command.
NO_SIZE = 2**64 - 1
NOT_SUPPORTED, NO_PERMISSION, GPU_IS_LOST, MISMATCH, UNKNOWN = 3, 4, 15, 18, 999

# Device 0 cut into two slices.
MIG = {"0.mig": 1, "0.error.used": NO_PERMISSION, "0.error.compute": NO_PERMISSION}
for slot, name in ((0, "MIG-aaaa"), (3, "MIG-bbbb")):
    MIG |= {f"0.mig{slot}.uuid": name, f"0.mig{slot}.instance": slot + 1}
    MIG |= {f"0.mig{slot}.used": 10 * MIB, f"0.mig{slot}.total": 10240 * MIB}


def uuid(index):
    return f"GPU-{index}a1b2c3d-0000-4000-8000-00000000000{index}"


def idle_gpus(count):
    state = {"driver": "580.65.06", "library": "13.580.65.06", "count": count}
    for index in range(count):
        device = {
            "name": "Simulated H100",
            "uuid": uuid(index),
            "bus": 0x3B + index,
            "capability": 9,
            "total": 80 * GIB,
            "reserved": 500 * MIB,
            "used": 10 * MIB,
            "util": 0,
            "memory_util": 0,
            "milliwatts": 70_000,
            "limit_milliwatts": 700_000,
            "millijoules": 5_000_000,
            "celsius": 41,
            "core_mhz": 1980,
            "memory_mhz": 2619,
            "throttle": 1,
        }
        state |= {f"{index}.{key}": value for key, value in device.items()}
    return state


def using(index, *users, kind="compute"):
    """The device with these (pid, MiB) on it, above its idle level."""
    return {
        f"{index}.used": (10 + sum(size for _, size in users)) * MIB,
        f"{index}.{kind}": " ".join(f"{pid}:{size * MIB}" for pid, size in users),
    }


def write_state(path, state):
    draft = path.with_suffix(".draft")
    draft.write_text("".join(f"{k} {v}\n" for k, v in state.items() if v is not None))
    draft.replace(path)


def count_lines(path):
    return path.read_text().count("\n") if path.exists() else 0


class Nvidia:
    def __init__(self, folder, count=1, changes=None, driver="nvml_current"):
        self.path = folder / "nvml-state"
        self.state = idle_gpus(count) | (changes or {})
        self.env = {
            "NVML_SIMULATION": str(self.path),
            "LD_LIBRARY_PATH": str(BUILD / "tests" / driver),
            "PYTHONPATH": str(ROOT),
        }
        self.change({})

    def change(self, changes):
        self.state |= changes
        write_state(self.path, self.state)

    def story(self, *steps):
        """A command that makes each step's changes in turn."""
        return [sys.executable, "-m", __name__, json.dumps([self.state, *steps])]

    def measure(self, *steps, flags=(), env=None):
        flags = ["--interval", "5ms", "--name", "story", *flags]
        return measure(*self.story(*steps), flags=flags, env=self.env | (env or {}))

    def await_polls(self):
        await_polls(self.path, self.state)


def await_polls(path, state):
    """The poll that is under way may have begun too early, and a neighbour's size takes two."""
    polls = path.with_name(path.name + ".polls")
    devices = sum(key.endswith("uuid") for key in state)
    enough = count_lines(polls) + 4 * devices
    wait_until(lambda: count_lines(polls) >= enough)


def tell_story(path, state, *steps):
    for step in steps:
        state |= step
        write_state(path, {k: v and str(v).replace(US, str(os.getpid())) for k, v in state.items()})
        if any(".delay_ms." in key for key in step):
            wait_until(path.with_name(path.name + ".delays").exists)
        else:
            await_polls(path, state)


if __name__ == "__main__":
    tell_story(Path(os.environ["NVML_SIMULATION"]), *json.loads(sys.argv[1]))
