import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.nvidia import MIG, NOT_SUPPORTED, Nvidia, using, uuid
from tests.support.program import BUILD, GIB, MIB, hiwater
from tests.support.sysfs import Sysfs, drm_client, put, rocm_smi, with_fdinfo


def devices(sysfs=None, env=None, inside=()):
    before = [*(sysfs.before if sysfs else ()), *inside]
    outcome = hiwater("devices", "--json", "-", before=before, env=env)
    assert outcome.status == 0, outcome.err
    return outcome.json["devices"]


def test_without_a_gpu_each_vendor_has_its_reason_and_remedy(tmp_path):
    before = Sysfs(tmp_path).before
    env = Nvidia(tmp_path, changes={"error.init": 9}).env
    outcome = hiwater("devices", "--json", "d.json", before=before, env=env)
    assert outcome.status == 0
    assert "No GPU was found" in outcome.out
    answer = json.loads(Path("d.json").read_text())
    assert answer["devices"] == []
    assert "modprobe nvidia" in answer["unavailable"]["nvidia"]
    assert "load the amdgpu kernel module" in answer["unavailable"]["amd"]
    assert "/sys/class/drm" in answer["unavailable"]["intel"]


def test_rocm_smi_agrees_on_every_field_that_both_have(tmp_path):
    sysfs = Sysfs(tmp_path, amd=2)
    sysfs.add_compute_process(4242, {1000: 512 * MIB, 1001: 0})
    asked = "-u -P -M -t -c --showmemuse --showuniqueid --showbus --showdriverversion --showpids"
    command = rocm_smi(
        *asked.split(), "--showproductname", "--showmeminfo", "vram", "gtt", "--json"
    )
    # It exits 2 over the sensors that these cards lack.
    theirs = json.loads(subprocess.run([*sysfs.before, *command], capture_output=True).stdout)
    ours = devices(sysfs)
    assert len(ours) == 2
    for device in ours:
        card = theirs[f"card{device['index']}"]
        numbers = {
            "memory_total": "VRAM Total Memory (B)",
            "memory_used": "VRAM Total Used Memory (B)",
            "gtt_total": "GTT Total Memory (B)",
            "gtt_used": "GTT Total Used Memory (B)",
            "utilization": "GPU use (%)",
            "memory_utilization": "GPU memory use (%)",
            "power": "Average Graphics Package Power (W)",
            "power_limit": "Max Graphics Package Power (W)",
            "temperature": "Temperature (Sensor edge) (C)",
        }
        assert {k: device[k] for k in numbers} == {k: float(card[v]) for k, v in numbers.items()}
        assert f"({device['core_clock'] / 1e6:.0f}Mhz)" == card["sclk clock speed:"]
        assert f"({device['memory_clock'] / 1e6:.0f}Mhz)" == card["mclk clock speed:"]
        assert int(device["uuid"].removeprefix("GPU-"), 16) == int(card["Unique ID"], 16)
        assert device["pci_address"] == card["PCI Bus"]
        assert device["name"] == card["Card series"]
        assert device["driver_version"] == theirs["system"]["Driver version"]
    (process,) = ours[0]["processes"]
    assert str(process["memory_used"]) == theirs["system"][f"PID{process['pid']}"].split(", ")[2]


@pytest.mark.parametrize("count", [1, 3])
def test_gpustat_agrees(tmp_path, count):
    busy = using(0, (os.getpid(), 3000), (1, 70)) | {"0.util": 88, "0.milliwatts": 412_000}
    # gpustat adds the driver's reservation to used memory or not, by the version of its client.
    gpus = Nvidia(tmp_path, count, busy | {f"{index}.reserved": 0 for index in range(count)})
    command = [sys.executable, "-m", "gpustat", "--json"]
    theirs = json.loads(subprocess.check_output(command, env=os.environ | gpus.env))
    ours = devices(env=gpus.env)
    assert len(ours) == count
    for device, gpu in zip(ours, theirs["gpus"], strict=True):
        assert [device[k] for k in ("index", "uuid", "name")] == [
            gpu[k] for k in ("index", "uuid", "name")
        ]
        assert device["driver_version"] == theirs["driver_version"]
        assert device["memory_used"] / MIB == gpu["memory.used"]
        assert device["memory_total"] / MIB == gpu["memory.total"]
        assert device["utilization"] == gpu["utilization.gpu"]
        assert device["temperature"] == gpu["temperature.gpu"]
        assert device["power"] == gpu["power.draw"]
        assert device["power_limit"] == gpu["enforced.power.limit"]
        assert [(p["pid"], p["memory_used"] / MIB) for p in device["processes"]] == [
            (p["pid"], p["gpu_memory_usage"]) for p in gpu["processes"]
        ]


def test_nvidia_details(tmp_path):
    changes = MIG | {"1.throttle": 0x25, "1.error.milliwatts": NOT_SUPPORTED}
    env = Nvidia(tmp_path, 2, changes).env | {"CUDA_VISIBLE_DEVICES": "MIG-bbbb"}
    sliced, whole = devices(env=env)
    assert sliced["partitioning"] == "MIG"
    assert [(s["uuid"], s["visible"], s["memory_total"]) for s in sliced["slices"]] == [
        ("MIG-aaaa", False, 10 * GIB),
        ("MIG-bbbb", True, 10 * GIB),
    ]
    assert (whole["uuid"], whole["pci_address"]) == (uuid(1), "0000:3c:00.0")
    assert (whole["memory_reserved"], whole["memory_free"]) == (500 * MIB, 80 * GIB - 510 * MIB)
    assert (whole["core_clock"], whole["library_version"]) == (1.98e9, "13.580.65.06")
    assert whole["throttle_reasons"] == ["power cap", "software thermal"]
    assert whole["power"] is None
    assert "does not report it" in whole["unavailable"]["power"]


def test_old_nvidia_driver_cannot_tell_its_reservation(tmp_path):
    (device,) = devices(env=Nvidia(tmp_path, driver="nvml_old").env)
    assert (device["memory_used"], device["memory_reserved"]) == (510 * MIB, None)
    assert device["temperature"] == 41


def test_vendors_mix(tmp_path):
    sysfs = Sysfs(tmp_path, amd=1)
    sysfs.add_card("0x8086", "0x56a0", "i915")
    found = devices(sysfs, Nvidia(tmp_path).env)
    assert [(d["vendor"], d["index"]) for d in found] == [("nvidia", 0), ("amd", 0), ("intel", 0)]
    assert "A770" in found[2]["name"]


@pytest.mark.parametrize("damage", [None, "", "garbage\x1b[2J", "-5", "12 34", "9" * 30, "folder"])
def test_bad_file_costs_that_one_reading(tmp_path, damage):
    sysfs = Sysfs(tmp_path, amd=1)
    path = sysfs.cards[0] / "mem_info_vram_used"
    path.unlink()
    if damage == "folder":
        path.mkdir()
    elif damage is not None:
        path.write_text(damage)
    (device,) = devices(sysfs)
    assert (device["memory_used"], device["memory_free"]) == (None, None)
    assert "mem_info_vram_used" in device["unavailable"]["memory_used"]
    assert (device["memory_total"], device["utilization"]) == (16 * GIB, 40)
    assert "\x1b" not in hiwater("devices", before=sysfs.before).out


def test_apu_counts_system_memory_too(tmp_path):
    sysfs = Sysfs(tmp_path, amd=2)
    put(sysfs.cards[0], {"hwmon/hwmon0/in1_input": 900})
    for file in sysfs.cards[1].glob("mem_info_vram_*"):
        file.unlink()
    assert [d["memory_used"] for d in devices(sysfs)] == [GIB + 48 * MIB, 48 * MIB]


def test_partitions_are_one_device(tmp_path):
    sysfs = Sysfs(tmp_path, amd=2)
    put(sysfs.cards[0], {"current_compute_partition": "DPX", "current_memory_partition": "NPS1"})
    sysfs.add_node(77, location_id=3 << 8 | 1, drm_render_minor=140)
    sysfs.add_compute_process(4242, {1000: 100 * MIB, 77: 20 * MIB})
    first, second = devices(sysfs, {"ROCR_VISIBLE_DEVICES": "2"})
    assert (first["partitioning"], first["memory_used"]) == ("DPX/NPS1", GIB)
    assert first["processes"][0]["memory_used"] == 120 * MIB
    assert (first["visible"], second["visible"]) == (True, False)


def test_sleeping_card_is_not_woken(tmp_path):
    sysfs = Sysfs(tmp_path, amd=1)
    put(sysfs.cards[0], {"power/runtime_status": "suspended"})
    (device,) = devices(sysfs)
    assert (device["utilization"], device["unavailable"]["power"]) == (0, "the device is asleep")


@pytest.mark.parametrize(
    ("env", "visible"),
    [
        ({"HIP_VISIBLE_DEVICES": "1"}, [1]),
        ({"CUDA_VISIBLE_DEVICES": "0,2"}, [0, 2]),
        ({"ROCR_VISIBLE_DEVICES": "GPU-00c0ffee00000002"}, [2]),
        ({"ROCR_VISIBLE_DEVICES": "2,0", "HIP_VISIBLE_DEVICES": "1"}, [0]),
        ({"HIP_VISIBLE_DEVICES": ""}, []),
    ],
)
def test_rocm_variables(tmp_path, env, visible):
    assert [d["index"] for d in devices(Sysfs(tmp_path, amd=3), env) if d["visible"]] == visible


@pytest.mark.parametrize(
    ("driver", "sizes", "expected"),
    [
        ("i915", {"drm-resident-system0": "64 MiB", "drm-total-system0": "99 MiB"}, 64),
        ("i915", {"drm-resident-system0": "64 MiB", "drm-resident-local0": "204800 KiB"}, 200),
        ("xe", {"drm-resident-vram0": "300 MiB", "drm-total-cycles-rcs": 10**12}, 300),
    ],
)
def test_intel_clients_count_once(tmp_path, driver, sizes, expected):
    sysfs = Sysfs(tmp_path)
    card = sysfs.add_card("0x8086", "0x56a0", driver)
    first, second = (drm_client(driver, card, client, sizes) for client in (5, 6))
    put(tmp_path / "fdinfo", {"3": first, "4": first, "5": second, "6": "pos:\t0"})
    (device,) = devices(sysfs, inside=with_fdinfo(tmp_path / "fdinfo", '"$@"'))
    assert device["memory_used"] == 2 * expected * MIB
    assert [process["name"] for process in device["processes"]] == ["sh"]


def test_process_name_cannot_move_the_cursor(tmp_path):
    Path("\x1b[2Jx").symlink_to("/bin/cat")
    with subprocess.Popen(["./\x1b[2Jx"], stdin=subprocess.PIPE) as process:
        env = Nvidia(tmp_path, changes=using(0, (process.pid, 5))).env
        assert f"pid {process.pid} \\x1b[2Jx" in hiwater("devices", env=env).out


def verify(runtime, env, before=(), **more):
    folders = f"{env.get('LD_LIBRARY_PATH', '')}:{BUILD / 'tests' / runtime}:{BUILD}/tests/cupti"
    env = env | {"LD_LIBRARY_PATH": folders, "OCL_ICD_VENDORS": "/nowhere"} | more
    return hiwater("devices", "--verify", "--json", env=env, before=before)


def sources_that_agree(device):
    return [check["source"] for check in device["checks"] if check.get("agrees")]


TRACER_SOURCES = ["tracing: the peak", "tracing: a leak"]
DRIVER_SOURCES = [
    "the device's used memory",
    "the size of this process",
    "the runtime's free memory",
]


def test_verify_on_pocl():
    outcome = hiwater("devices", "--verify", "--json")
    device = next(d for d in outcome.json["verified"] if d["runtime"] == "OpenCL")
    assert sources_that_agree(device)[:3] == ["host memory", *TRACER_SOURCES]
    assert outcome.status == 0


def test_verify_through_cuda(tmp_path):
    outcome = verify("cuda", Nvidia(tmp_path, 2).env)
    (device,) = outcome.json["verified"]
    assert device["gpu"] == "nvidia:0, driver 580.65.06"
    assert sources_that_agree(device)[:5] == DRIVER_SOURCES + TRACER_SOURCES
    assert outcome.json["unavailable"]["nvidia:1"] == "no runtime offers it"
    assert outcome.status == 0


def test_verify_through_hip(tmp_path):
    outcome = verify("hip", {}, Sysfs(tmp_path, amd=1).before, HIP_SIMULATION="1")
    (device,) = outcome.json["verified"]
    assert sources_that_agree(device)[:5] == DRIVER_SOURCES + TRACER_SOURCES


def test_verify_fails_when_a_source_is_wrong(tmp_path):
    outcome = verify("cuda", Nvidia(tmp_path, changes={"0.blind": 1}).env)
    check = outcome.json["verified"][0]["checks"][0]
    assert (check["truth"], check["seen"], check["agrees"]) == (256 * MIB, 0, False)
    assert outcome.status == 1


def test_verify_with_nothing_to_try_is_no_pass(tmp_path):
    outcome = verify("absent", {}, Sysfs(tmp_path).before)
    assert (outcome.status, outcome.json["verified"]) == (3, [])
