"""GPU figures on the simulated NVML, to the byte."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import nvidia
from tests.support.nvidia import MIG, US, Nvidia, using, uuid
from tests.support.program import MIB, hiwater, measure

NEIGHBOUR = os.getpid()  # Visible, and outside the measured tree.
HOST_PID = 4_194_000  # As a container sees it: /proc does not show it.


def peak_of(outcome):
    metric = outcome.metric("gpu_peak")
    assert metric["value"] is not None, metric
    return metric["value"] / MIB, metric["scope"]


def device_peaks(outcome):
    return [device["metrics"]["gpu_peak"]["value"] / MIB for device in outcome.result["devices"]]


@pytest.mark.parametrize("driver", ["nvml_current", "nvml_old"])
def test_our_memory_beside_a_neighbour_that_grows(tmp_path, driver):
    gpus = Nvidia(tmp_path, changes=using(0, (NEIGHBOUR, 1000)), driver=driver)
    outcome = gpus.measure(
        using(0, (NEIGHBOUR, 2000), (US, 512)), using(0, (NEIGHBOUR, 9000), (US, 100))
    )
    assert peak_of(outcome) == (512, "process")
    assert [process["bytes"] for process in outcome.result["processes"]["gpu"]] == [512 * MIB]
    assert (tmp_path / "nvml-state.sessions").read_text() == "init\nshutdown\n"


def test_two_devices_that_peak_at_different_times(tmp_path):
    outcome = Nvidia(tmp_path, 2).measure(
        using(0, (US, 800)) | using(1, (US, 100)),
        using(0, (US, 100)),
        using(1, (US, 600)),
        flags=["--timeline", "t.csv"],
    )
    assert peak_of(outcome) == (900, "process")
    assert device_peaks(outcome) == [800, 600]
    assert "nvidia:1 Simulated H100: 600 MiB" in outcome.err
    rows = csv.DictReader(Path("t.csv").read_text().splitlines())
    assert max(int(row["gpu_bytes"] or 0) for row in rows) == 900 * MIB


def test_nvidias_own_client_reads_the_same_values(tmp_path):
    gpus = Nvidia(tmp_path, changes={"0.util": 63})
    read = """if True:
        import json, pynvml as n
        n.nvmlInit()
        d = n.nvmlDeviceGetHandleByIndex(0)
        print(json.dumps({
            "uuid": n.nvmlDeviceGetUUID(d), "name": n.nvmlDeviceGetName(d),
            "used": n.nvmlDeviceGetMemoryInfo(d, n.nvmlMemory_v2).used,
            "sizes": [p.usedGpuMemory for p in n.nvmlDeviceGetComputeRunningProcesses(d)],
            "util": n.nvmlDeviceGetUtilizationRates(d).gpu,
            "joules": n.nvmlDeviceGetTotalEnergyConsumption(d) / 1000}))"""

    def client():
        env = os.environ | gpus.env
        return json.loads(subprocess.check_output([sys.executable, "-c", read], env=env))

    before = client()
    outcome = gpus.measure(using(0, (NEIGHBOUR, 64), (US, 777)) | {"0.millijoules": 5_123_500})
    after = client()
    (device,) = outcome.result["devices"]
    assert (device["uuid"], device["name"]) == (after["uuid"], after["name"])
    assert outcome.value("gpu_peak") == after["sizes"][1] == 777 * MIB
    assert after["used"] - before["used"] == sum(after["sizes"])
    assert outcome.value("gpu_util") == pytest.approx(after["util"])
    assert outcome.value("gpu_util_peak") == after["util"] == 63
    assert outcome.value("gpu_energy") == after["joules"] - before["joules"] == 123.5


def test_process_in_two_lists_counts_once(tmp_path):
    step = using(0, (US, 300)) | using(0, (US, 300), kind="graphics")
    assert peak_of(Nvidia(tmp_path).measure(step)) == (300, "process")


def test_host_pids_in_a_container(tmp_path):
    gpus = Nvidia(tmp_path, changes=using(0, (HOST_PID, 1000)))
    outcome = gpus.measure(
        using(0, (HOST_PID, 1000), (HOST_PID + 1, 400)), using(0, (HOST_PID, 1000))
    )
    assert peak_of(outcome) == (400, "device")


def test_growth_of_a_known_neighbour_is_taken_off_the_devices_rise(tmp_path):
    gpus = Nvidia(tmp_path, changes=using(0, (HOST_PID, 1000)))
    outcome = gpus.measure(using(0, (HOST_PID, 3000), (NEIGHBOUR, 50), (HOST_PID + 1, 400)))
    assert peak_of(outcome) == (400, "device")


def test_wsl_has_no_lists_no_utilisation_and_no_second_memory_call(tmp_path):
    errors = {"0.error.memory_v2": nvidia.UNKNOWN, "0.error.compute": nvidia.NOT_SUPPORTED}
    outcome = Nvidia(tmp_path, changes=errors | {"0.util": None}).measure(using(0, (US, 256)))
    assert peak_of(outcome) == (256, "device")
    assert outcome.value("gpu_util") is None
    assert "does not report it" in outcome.metric("gpu_util")["unavailable"]
    assert outcome.value("gpu_energy") == 0


def test_process_listed_without_a_size(tmp_path):
    step = using(0, (US, 128)) | {"0.compute": f"{US}:{nvidia.NO_SIZE}"}
    assert peak_of(Nvidia(tmp_path).measure(step)) == (128, "device")


def test_unified_memory_has_sizes_but_no_total(tmp_path):
    gpus = Nvidia(tmp_path, changes={"0.error.used": nvidia.NOT_SUPPORTED})
    assert peak_of(gpus.measure(using(0, (US, 2048)))) == (2048, "process")


def test_device_that_reports_no_memory_at_all_is_unknown(tmp_path):
    errors = {"0.error.used": nvidia.NOT_SUPPORTED, "0.error.compute": nvidia.NOT_SUPPORTED}
    outcome = Nvidia(tmp_path, changes=errors).measure({}, flags=["--limit", "gpu_peak=1g"])
    assert (outcome.status, outcome.value("gpu_peak")) == (3, None)


def test_old_driver_has_energy_from_power(tmp_path):
    outcome = Nvidia(tmp_path, driver="nvml_old").measure({})
    polled_seconds = outcome.value("gpu_energy") / 70
    assert outcome.value("time") <= polled_seconds < outcome.value("time") + 5
    assert "power" in outcome.metric("gpu_energy")["method"]


def test_process_list_that_grows_between_calls(tmp_path):
    gpus = Nvidia(tmp_path, changes={"0.joiners": 40})
    assert peak_of(gpus.measure(using(0, (US, 96)))) == (96, "process")


def test_mig_slices_are_measured_in_place_of_their_device(tmp_path):
    outcome = Nvidia(tmp_path, changes=MIG).measure(using("0.mig3", (US, 700)))
    assert peak_of(outcome) == (700, "process")
    assert device_peaks(outcome) == [0, 700]
    assert outcome.value("gpu_util") is None


@pytest.mark.parametrize(
    ("visible", "expected"),
    [
        ("2,1", [uuid(2), uuid(1)]),
        (uuid(1), [uuid(1)]),
        ("GPU-2a1", [uuid(2)]),
        ("1,7,2", [uuid(1)]),
        ("1,-1,2", [uuid(1)]),
        (uuid(0), ["MIG-aaaa", "MIG-bbbb"]),
        ("MIG-bbbb", ["MIG-bbbb"]),
        (f"MIG-{uuid(0)}/4/0", ["MIG-bbbb"]),
        ("GPU-", []),
        ("", []),
    ],
)
def test_visible_devices(tmp_path, visible, expected):
    gpus = Nvidia(tmp_path, 3, {} if visible[:1].isdigit() else MIG)
    outcome = measure("true", env=gpus.env | {"CUDA_VISIBLE_DEVICES": visible})
    assert [device["uuid"] for device in outcome.result.get("devices", [])] == expected
    assert ("hides every GPU" in outcome.err) == (not expected)


def test_indices_of_unlike_gpus_are_not_guessed(tmp_path):
    env = Nvidia(tmp_path, 2, {"0.capability": 7}).env | {"CUDA_VISIBLE_DEVICES": "0"}
    outcome = measure("true", env=env)
    assert len(outcome.result["devices"]) == 2
    assert "CUDA_DEVICE_ORDER=PCI_BUS_ID" in outcome.err
    ordered = measure("true", env=env | {"CUDA_DEVICE_ORDER": "PCI_BUS_ID"})
    assert len(ordered.result["devices"]) == 1


@pytest.mark.parametrize("cause", ["MIG", "MPS"])
def test_indices_that_cuda_gives_anew_are_not_guessed(tmp_path, cause):
    env = {"CUDA_VISIBLE_DEVICES": "0", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}
    if cause == "MPS":
        (tmp_path / "control").touch()
        env["CUDA_MPS_PIPE_DIRECTORY"] = str(tmp_path)
    gpus = Nvidia(tmp_path, 3, MIG if cause == "MIG" else {})
    outcome = gpus.measure(using(2, (US, 700)), env=env)
    assert peak_of(outcome) == (700, "process")
    assert cause in outcome.err


def test_compute_instances_share_their_gpu_instances_memory(tmp_path):
    """The kernel module keeps memory by GPU instance, and lists processes by compute instance."""
    siblings = MIG | {"0.mig3.instance": 1, "0.mig3.compute_instance": 1}
    both = using("0.mig0", (US, 700)) | using("0.mig3", (NEIGHBOUR, 3000))
    both |= {"0.mig0.used": 3710 * MIB, "0.mig3.used": 3710 * MIB}
    for env in ({}, {"CUDA_VISIBLE_DEVICES": "MIG-aaaa"}):
        outcome = Nvidia(tmp_path, changes=siblings).measure(both, env=env)
        assert (peak_of(outcome), device_peaks(outcome)) == ((700, "process"), [700])
        assert "incomplete" not in outcome.metric("gpu_peak")


def test_whole_gpus_energy_is_not_a_slices(tmp_path):
    answering = {f"0.mig{slot}.millijoules": 5000 for slot in (0, 3)}
    outcome = Nvidia(tmp_path, changes=MIG | answering).measure({})
    assert outcome.value("gpu_energy") is None


@pytest.mark.parametrize("choice", ["1", "nvidia:1", "GPU-1a", "3c:00.0", "00000000:3C:00.0"])
def test_gpu_option_overrides_the_variable(tmp_path, choice):
    env = Nvidia(tmp_path, 2).env | {"CUDA_VISIBLE_DEVICES": "0"}
    outcome = measure("true", flags=["--gpu", choice], env=env)
    assert [device["uuid"] for device in outcome.result["devices"]] == [uuid(1)]


def test_unknown_gpu_lists_the_known_ones(tmp_path):
    outcome = hiwater("run", "--gpu", "9", "true", env=Nvidia(tmp_path).env)
    assert outcome.status == 2
    assert f"nvidia:0 (Simulated H100, {uuid(0)})" in outcome.err


def test_gpu_that_falls_off_the_bus_keeps_its_peak_but_passes_no_limit(tmp_path):
    steps = using(0, (US, 300)), {"0.error": nvidia.GPU_IS_LOST}
    outcome = Nvidia(tmp_path).measure(*steps, flags=["--limit", "gpu_peak=1g"])
    assert peak_of(outcome) == (300, "process")
    assert "fallen off the bus" in outcome.metric("gpu_peak")["incomplete"]
    assert outcome.status == 3


def test_one_forbidden_device_leaves_the_others(tmp_path):
    gpus = Nvidia(tmp_path, 2, {"0.error.handle": nvidia.NO_PERMISSION})
    outcome = gpus.measure(using(1, (US, 64)))
    assert peak_of(outcome) == (64, "process")
    assert "nvidia:0: the driver refuses this user" in outcome.err


def test_broken_driver_is_named(tmp_path):
    outcome = measure("true", env=Nvidia(tmp_path, changes={"error.init": nvidia.MISMATCH}).env)
    assert outcome.status == 0
    assert "differ in version" in outcome.metric("gpu_peak")["unavailable"]


def test_stuck_driver_call_holds_up_neither_the_time_nor_hiwater(tmp_path):
    outcome = Nvidia(tmp_path).measure(using(0, (US, 32)), {"0.delay_ms.used": 600_000})
    assert outcome.status == 0
    assert outcome.value("time") < 60
    assert peak_of(outcome) == (32, "process")
    assert "did not answer" in outcome.metric("gpu_peak")["incomplete"]


def test_slow_start_of_the_driver_is_not_the_commands_time(tmp_path):
    outcome = measure("true", env=Nvidia(tmp_path, changes={"delay_ms.init": 3000}).env)
    assert outcome.value("time") < 3
    assert outcome.value("gpu_peak") == 0


@pytest.mark.unsanitized
def test_loaded_driver_is_not_charged_to_the_command(tmp_path):
    ballast = {f"ballast{i}": "x" * 100_000 for i in range(300)}
    outcome = measure("true", env=Nvidia(tmp_path, changes=ballast).env)
    assert outcome.value("host_peak") < 4 * MIB


def with_unlisted(mebibytes, *users):
    """Managed memory is in the device's used memory, and in no process's size."""
    state = using(0, *users)
    return state | {"0.used": state["0.used"] + mebibytes * MIB}


@pytest.mark.parametrize("listed", [1024, 0], ids=["managed", "size 0 in a container"])
def test_rise_that_no_process_explains_is_an_upper_bound(tmp_path, listed):
    step = with_unlisted(9216, (US, listed))
    outcome = Nvidia(tmp_path).measure(step, flags=["--limit", "gpu_peak=4GiB"])
    assert (outcome.status, peak_of(outcome)) == (3, (9216 + listed, "device"))


def test_such_a_rise_beside_a_neighbour_makes_a_bound(tmp_path):
    step = with_unlisted(9216, (US, 1024), (NEIGHBOUR, 100))
    outcome = Nvidia(tmp_path).measure(step, flags=["--limit", "gpu_peak=4GiB"])
    assert (outcome.status, peak_of(outcome)) == (3, (1024, "process"))
    assert "up to 9.00 GiB more" in outcome.metric("gpu_peak")["incomplete"]


def test_drivers_own_overhead_is_not_such_a_rise(tmp_path):
    outcome = Nvidia(tmp_path).measure(with_unlisted(12, (US, 500)), flags=["--limit=gpu_peak=1g"])
    assert (outcome.status, peak_of(outcome)) == (0, (500, "process"))


def test_older_process_that_may_hold_our_memory_makes_a_bound(tmp_path):
    gpus = Nvidia(tmp_path, changes=using(0, (HOST_PID, 30)))
    outcome = gpus.measure(using(0, (HOST_PID, 5000)), flags=["--limit", "gpu_peak=1g"])
    assert outcome.status == 3
    assert "as an MPS server does" in outcome.metric("gpu_peak")["incomplete"]


@pytest.mark.parametrize("key", ["0.error", "0.error.used", "0.error.compute"])
@pytest.mark.parametrize("code", [nvidia.UNKNOWN, nvidia.NO_PERMISSION, 10])
def test_any_failure_in_mid_run_passes_no_limit(tmp_path, key, code):
    steps = using(0, (US, 300)), using(0, (US, 5000)) | {key: code}, using(0) | {key: None}
    outcome = Nvidia(tmp_path).measure(*steps, flags=["--limit", "gpu_peak=8g"])
    assert (outcome.status, bool(outcome.metric("gpu_peak")["incomplete"])) == (3, True)


def test_lists_are_seldom_read_while_memory_stands_still(tmp_path):
    outcome = Nvidia(tmp_path).measure(*[{}] * 10)
    lists = (tmp_path / "nvml-state.lists").read_text().split().count("compute")
    assert nvidia.count_lines(tmp_path / "nvml-state.polls") >= 40
    assert lists <= 5 + 2 * outcome.value("time")


@pytest.mark.parametrize(
    ("sizes", "is_said"), [([500, 61_440, 61_900], True), ([20_000, 40_000, 61_900], False)]
)
def test_preallocation_is_named(tmp_path, sizes, is_said):
    outcome = Nvidia(tmp_path).measure(*(using(0, (US, size)) for size in sizes))
    assert ("XLA_PYTHON_CLIENT_PREALLOCATE=false" in outcome.err) == is_said
