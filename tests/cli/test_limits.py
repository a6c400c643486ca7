"""A limit passes only if the figure is known to keep it, and fails only if it is known not to."""

import os
import signal
import sys
from pathlib import Path

import pytest

from tests.support.nvidia import US, Nvidia, using
from tests.support.program import BUILD, MIB, hiwater, measure

pytestmark = pytest.mark.unsanitized


@pytest.fixture
def docker():
    """Like the real client, it is small, and its work is done elsewhere."""
    Path("docker").write_text("#!/bin/sh\n")
    Path("docker").chmod(0o755)
    return "./docker"


def test_client_of_a_daemon_passes_no_limit_and_gets_no_advice(docker):
    assert measure(docker, "run", flags=["--limit=host_peak=50MiB"]).status == 3
    outcome = hiwater("fit", "--scan=n=1..4", "--limit=host_peak=50MiB", "--", docker, "{n}")
    assert (outcome.status, "--mem" in outcome.out) == (3, False)
    assert hiwater("versus", "--time=1ms", "--threshold=500%", docker, docker).status == 3


def test_command_that_backgrounds_its_work_passes_no_limit():
    script = "sleep 60 >/dev/null 2>&1 & echo $! >pid"
    outcome = measure("sh", "-c", script, flags=["--limit=host_peak=50MiB"])
    os.kill(int(Path("pid").read_text()), signal.SIGKILL)
    assert (outcome.status, "incomplete" in outcome.metric("cpu_time")) == (3, True)


def test_work_that_ends_soon_after_in_the_background_passes_no_limit_on_time():
    assert measure("sh", "-c", "sleep 0.4 &", flags=["--limit=time=1h"]).status == 3


def test_why_is_judged_without_its_own_memory():
    command = ["--", sys.executable, "-S", "-c", "x = b'x' * (30 << 20)"]
    outcome = hiwater("why", "--json=-", "--limit=host_peak=1GiB", *command)
    judged = float(outcome.err.rpartition("host_peak ")[2].split()[0]) * MIB
    own = sum(row["bytes"] for row in outcome.result["why"]["host"] if row["kind"] == "profiler")
    assert own > MIB / 8
    assert judged == pytest.approx(outcome.value("host_peak") - own, abs=MIB / 16)


def test_our_process_is_found_on_a_device_that_the_environment_hides(tmp_path):
    gpus = Nvidia(tmp_path, count=2)
    options = {"flags": ["--limit=gpu_peak=1GiB"], "env": {"CUDA_VISIBLE_DEVICES": "0"}}
    outcome = gpus.measure(using(1, (US, 5000)), **options)
    assert (outcome.status, outcome.value("gpu_peak")) == (1, 5000 * MIB)
    gpus.change({})
    outcome = gpus.measure(using(1, (1, 5000)), **options)
    assert (outcome.status, outcome.value("gpu_peak")) == (0, 0)


def test_rise_that_may_be_a_neighbours_is_an_upper_bound(tmp_path):
    gpus = Nvidia(tmp_path)
    for limit, status in [("1GiB", 3), ("8GiB", 0)]:
        gpus.change({})
        outcome = gpus.measure({"0.used": 5010 * MIB}, flags=[f"--limit=gpu_peak={limit}"])
        assert outcome.status == status


SPIKE = """
import ctypes, os, pathlib, sys, json
from tests.support.nvidia import tell_story
cuda = ctypes.CDLL(sys.argv[1])
block, context = ctypes.c_ulonglong(), ctypes.c_void_p()
assert cuda.cuInit(0) == 0 and cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
cuda.cuCtxSetCurrent(context)
tell_story(pathlib.Path(os.environ["NVML_SIMULATION"]), *json.loads(sys.argv[2]))
assert cuda.cuMemAlloc_v2(ctypes.byref(block), ctypes.c_size_t(200 << 20)) == 0
cuda.cuMemFree_v2(block)
"""


def test_spike_that_no_poll_sees_fails_a_limit(tmp_path):
    """The simulated driver's figure is that of the context alone, all along."""
    gpus = Nvidia(tmp_path)
    (driver,) = BUILD.glob("tests/*/libcuda.so.1")
    story = gpus.story(using(0, (US, 400)))[-1]
    env = gpus.env | {"HIWATER_CUPTI": str(BUILD / "tests/cupti/libcupti.so.13")}
    command = [sys.executable, "-c", SPIKE, driver, story]
    outcome = measure(*command, flags=["--limit=gpu_peak=500MiB"], env=env)
    assert (outcome.status, outcome.value("gpu_peak")) == (1, 600 * MIB)


@pytest.mark.parametrize(("handler", "status"), [("SIG_IGN", 3), ("SIG_DFL", 0)])
def test_cpu_time_that_the_kernel_discards_is_sampled_and_passes_no_limit(handler, status):
    script = f"""if True:
        import contextlib, os, signal, time
        signal.signal(signal.SIGCHLD, signal.{handler})
        if os.fork() == 0:
            while time.process_time() < 0.3: pass
            time.sleep(0.5)
            os._exit(0)
        with contextlib.suppress(ChildProcessError): os.wait()"""
    outcome = measure(sys.executable, "-c", script, flags=["--limit=cpu_time=1h"])
    assert outcome.status == status
    assert outcome.value("cpu_time") > 0.25


def test_a_table_of_several_results_marks_a_bound(docker):
    table = hiwater("run", "--scan=n=1,2", "--", docker, "{n}").err
    assert ["≥" in line for line in table.splitlines() if line.startswith("n=")] == [True, True]
