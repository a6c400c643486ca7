"""host_peak is within 2% + 4 MiB of the truth, for a user with no privileges."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.program import BUILD, HIWATER, MIB, measure
from tests.support.workloads import TRUE_PEAKS

pytestmark = pytest.mark.unsanitized

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}


@pytest.fixture(scope="module")
def public():
    """The checkout may be closed to other users, so the two programs are copied."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        shutil.copy(HIWATER, folder)
        shutil.copy(BUILD / "tests" / "memory_workload", folder)
        yield Path(folder)


def measure_unprivileged(public, *command, flags=()):
    outcome = measure(*command, flags=flags, program=public / "hiwater", cwd=public, **NOBODY)
    assert outcome.status == 0, outcome.err
    return outcome


def near(mebibytes):
    return pytest.approx(mebibytes, abs=0.02 * mebibytes + 4)


@pytest.mark.parametrize("workload", TRUE_PEAKS)
def test_peak_is_true(public, workload):
    outcome = measure_unprivileged(public, "./memory_workload", workload)
    assert outcome.value("host_peak") / MIB == near(TRUE_PEAKS[workload])
    peak = outcome.value("host_peak")
    assert sum(process["bytes"] for process in outcome.result["processes"]["host"]) == peak
    assert max(size for _, size in outcome.result["timeline"]["host"]) == peak


@pytest.mark.parametrize(
    ("workload", "interval"),
    [("spike", "1min"), ("spike-in-child", "1min"), ("spike-in-child-of-holder", "600ms")],
)
def test_spike_between_two_samples_counts(public, workload, interval):
    flags = ["--interval", interval]
    outcome = measure_unprivileged(public, "./memory_workload", workload, flags=flags)
    assert outcome.value("host_peak") / MIB == near(TRUE_PEAKS[workload])


@pytest.mark.parametrize("command", [["sleep", "0.1"], ["true"]])
def test_large_launcher_is_not_charged_to_the_command(public, command):
    launch = f"""if True:
        import subprocess, sys
        ballast = b"x" * (1 << 30)
        sys.exit(subprocess.call(sys.argv[1:], **{NOBODY}))"""
    before = [sys.executable, "-c", launch]
    outcome = measure(*command, before=before, program=public / "hiwater", cwd=public)
    assert 0 < outcome.value("host_peak") < 4 * MIB


def test_small_run_after_a_big_one(public):
    script = "if mkdir big-ran; then exec ./memory_workload steady; else exec sleep 0.1; fi"
    outcome = measure_unprivileged(public, "sh", "-c", script, flags=["--runs", "2"])
    big, small = outcome.metric("host_peak")["samples"]
    assert big / MIB == near(300)
    assert small < 4 * MIB


def test_survivor_of_one_run_is_not_charged_to_the_next(public):
    script = "if mkdir left-behind; then ./memory_workload steady & else exec sleep 0.5; fi"
    outcome = measure_unprivileged(public, "sh", "-c", script, flags=["--runs", "2"])
    assert outcome.metric("host_peak")["samples"][1] < 4 * MIB


def test_more_processes_than_descriptors():
    script = "for i in $(seq 60); do sleep 2 & done; wait"
    outcome = measure("sh", "-c", script, before=["prlimit", "--nofile=40:40"])
    names = [process["name"] for process in outcome.result["processes"]["host"]]
    assert names.count("sleep") == 60


def test_cpu_time_includes_a_daemon():
    burn = "import time\nwhile time.process_time() < 0.5: pass"
    outcome = measure("sh", "-c", '(setsid "$0" -c "$1" &) | cat', sys.executable, burn)
    assert outcome.value("cpu_time") >= 0.47
