"""`hiwater run`, against nvidia-smi and known allocations."""

import json
import statistics
from functools import partial

from trial import MIB, program, value

HELD_MIB = 1024


def inventory(trial):
    trial.need_gpu()
    trial.run(["nvidia-smi", "-q"])
    found = trial.note("devices", json.loads(trial.hiwater("devices", "--json", "-").stdout))
    ours = {device["uuid"] for device in found["devices"] if device["vendor"] == "nvidia"}
    theirs = trial.run(["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]).stdout.split()
    trial.expect(ours == set(theirs), "the devices that nvidia-smi lists")


def verify(trial):
    done = trial.hiwater("devices", "--verify")
    if done.returncode == 3:
        trial.need_gpu()
    trial.expect(done.returncode == 0, "every source to agree")


def peak(kind, processes, trial):
    trial.need_gpu()
    done, result = trial.measured("run", program("hold.py", kind, HELD_MIB, processes))
    rise = json.loads(done.stdout)["rise"]
    trial.expect(rise >= processes * HELD_MIB * MIB, "nvidia-smi to see the allocations")
    trial.expect_near("gpu_peak", value(result, "gpu_peak"), rise, 0.02, 64 * MIB)
    trial.expect("incomplete" not in result["metrics"]["gpu_peak"], "a peak that is no bound")


def cost_of_nvml(trial):
    trial.need_gpu()
    calls = trial.note("seconds", trial.answer(program("nvml_cost.py")))
    each_poll = calls["nvmlDeviceGetMemoryInfo"]["median"]
    trial.expect(each_poll < 0.005, "used memory to be read in a tenth of the interval")


def cost_of_being_watched(trial):
    trial.need_gpu()
    ratios = []
    for _ in range(3):
        alone = trial.answer(program("launches.py"))
        done, _ = trial.measured("run", program("launches.py"))
        ratios.append(alone / json.loads(done.stdout))
    slowdown = statistics.median(trial.note("slowdowns", ratios))
    trial.expect(slowdown < 1.05, f"launches to slow by under 5%, and read {slowdown - 1:.0%}")


CHECKS = {
    "devices": inventory,
    "devices --verify": verify,
    "run plain": partial(peak, "plain", 1),
    "run managed": partial(peak, "managed", 1),
    "run children": partial(peak, "plain", 2),
    "cost of nvml": cost_of_nvml,
    "cost of being watched": cost_of_being_watched,
}
