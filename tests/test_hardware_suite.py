"""A rehearsal of tests/hardware on the simulations, so that no real run is lost to a typo."""

import importlib
import math
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.support.program import run, wait_until
from tests.support.rehearsal import SUITE, rehearse

pytestmark = pytest.mark.slow

TIMED = {"cost of nvml", "cost of being watched", "devices --verify", "opencl timed"}


def test_every_check_passes_or_names_what_it_lacks(tmp_path):
    _, checks = rehearse(tmp_path)
    for name, check in checks.items():
        if (library := name.split()[0]) in ("torch", "cupy", "jax", "rmm"):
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


def test_command_that_hangs_leaves_its_output(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(SUITE)
    trial = importlib.import_module("trial").Trial(tmp_path, math.inf, {})
    monkeypatch.setattr(subprocess.Popen, "wait", wait_in_vain)
    entry = trial.run_check(lambda _: trial.run(["sh", "-c", "echo clue; touch said; sleep 600"]))
    assert (entry["outcome"], entry["commands"][0]["out"]) == ("broken", "clue\n")


def wait_in_vain(process, seconds):
    wait_until(Path("said").exists)
    raise subprocess.TimeoutExpired(process.args, seconds)


def test_gpu_that_is_lost_midway_is_no_skip(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(SUITE)
    trial = importlib.import_module("trial").Trial(tmp_path, math.inf, {"gpu": True})
    trial.need_program = str
    trial.run = lambda command: subprocess.CompletedProcess(command, 1)
    assert trial.run_check(lambda _: trial.need_gpu())["outcome"] == "broken"


@pytest.mark.parametrize("flags", [[], ["--default-stream=per-thread"]])
def test_its_cuda_compiles(flags):
    toolkit = next(Path(sysconfig.get_path("purelib")).glob("nvidia/*/bin/nvcc")).parents[1]
    source = SUITE / "programs/allocations.cu"
    run(
        toolkit / "bin/nvcc",
        "-g",
        "--keep",
        *flags,
        f"-L{toolkit}/lib",
        "-o",
        "allocations",
        source,
    )
    assert ("cudaMallocAsync_ptsz" in run("nm", "-u", "allocations.o")) == bool(flags)


@pytest.mark.skipif(not shutil.which("nvcc"), reason="no CUDA toolkit")
def test_its_cuda_links_to_a_toolkits_shared_runtime():
    source = SUITE / "programs/allocations.cu"
    run("nvcc", "-g", "--cudart=shared", "-Xlinker=-rpath=/somewhere", "-o", "allocations", source)
    assert "/somewhere" in run("readelf", "--dynamic", "allocations")
