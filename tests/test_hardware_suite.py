"""A rehearsal of tests/hardware on the simulations, so that no real run is lost to a typo."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.nvidia import Nvidia
from tests.support.program import BUILD, ROOT, run
from tests.support.python import with_cuda

SUITE = ROOT / "tests/hardware"
TIMED = {"cost of nvml", "cost of being watched", "devices --verify"}

NVIDIA_SMI = """
import sys, pynvml as nvml
nvml.nvmlInit()
device, asked = nvml.nvmlDeviceGetHandleByIndex(0), " ".join(sys.argv)
used = nvml.nvmlDeviceGetMemoryInfo(device, nvml.nvmlMemory_v2).used >> 20
if "=uuid" in asked: print(nvml.nvmlDeviceGetUUID(device))
elif "nounits" in asked: print(used)
else: print(f"index, memory.used [MiB]\\n0, {used} MiB")
"""
NVCC = f"""
import shutil, sys
shutil.copy("{BUILD}/tests/hardware_allocations", sys.argv[sys.argv.index("-o") + 1])
"""
SANITIZER = 'print("========= LEAK SUMMARY: 6,291,456 bytes leaked in 1 allocations")'


def rehearse(tmp_path, *words, changes=None, tools=True):
    """From a copy, since the suite must need nothing else of the checkout."""
    shutil.copytree(SUITE, "suite")
    Path("bin").mkdir()
    scripts = {"nvidia-smi": NVIDIA_SMI, "nvcc": NVCC, "compute-sanitizer": SANITIZER}
    for name, text in scripts.items() if tools else ():
        Path("bin", name).write_text(f"#!{sys.executable}\n{text}")
        Path("bin", name).chmod(0o755)
    Path("bin/git").symlink_to(shutil.which("git"))
    Path("holders").mkdir()
    gpus = Nvidia(tmp_path, changes={"holders": tmp_path / "holders", "quiet": 1} | (changes or {}))
    env = os.environ | with_cuda(gpus)
    env |= {
        "PATH": f"{tmp_path}/bin:/usr/bin" if tools else f"{tmp_path}/bin",
        "PYTHONPATH": str(BUILD / "python"),
        "PYTEST_PLUGINS": "hiwater._pytest.plugin",
        "HIWATER_CUPTI": str(BUILD / "tests/cupti/libcupti.so.13"),
    }
    done = subprocess.run([sys.executable, "suite", *words], env=env, stdout=subprocess.PIPE)
    print(done.stdout.decode())
    return done.returncode, json.loads(Path("hiwater-hardware.json").read_text())["checks"]


def test_every_check_passes_or_names_what_it_lacks(tmp_path):
    _, checks = rehearse(tmp_path)
    for name, check in checks.items():
        if (library := name.split()[0]) in ("torch", "cupy", "jax"):
            assert (check["outcome"], check["remarks"]) == ("skipped", [f"needs {library}"])
        else:
            assert check["outcome"] in (("passed", "failed") if name in TIMED else ("passed",)), (
                name
            )
    records = [c["record"] for c in checks["leaks static"]["commands"] if "record" in c]
    assert records[1]["results"][0]["leaks"][0]["stack"][0]["function"] == "main"


def test_wrong_reading_fails_and_the_suite_goes_on(tmp_path):
    status, checks = rehearse(tmp_path, "run plain", "leaks static", changes={"0.blind": 1})
    assert (status, [check["outcome"] for check in checks.values()]) == (1, ["failed", "passed"])


def test_machine_without_a_gpu_does_not_pass(tmp_path):
    status, checks = rehearse(tmp_path, "run", "leaks", tools=False)
    assert (status, {check["outcome"] for check in checks.values()}) == (3, {"skipped"})


@pytest.mark.skipif(not shutil.which("nvcc"), reason="no nvcc")
@pytest.mark.parametrize("flag", ["--cudart=shared", "--default-stream=per-thread"])
def test_its_cuda_compiles(flag):
    source = SUITE / "programs/allocations.cu"
    run("nvcc", "-g", flag, "-Xlinker=-rpath=/somewhere", "-o", "allocations", source)
    assert "/somewhere" in run("readelf", "--dynamic", "allocations")
