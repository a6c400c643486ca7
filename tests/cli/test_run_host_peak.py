"""host_peak is within 2% + 4 MiB of the truth, for a user with no privileges."""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.program import BUILD, HIWATER, MIB, measure
from tests.support.random_trees import random_tree
from tests.support.workloads import HARD_PEAKS, TRUE_PEAKS

pytestmark = [pytest.mark.unsanitized, pytest.mark.real_time]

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


def bounds_of(outcome):
    """In MiB, and the same twice if the peak is not marked."""
    peak = outcome.metric("host_peak")
    most = re.search(r" and ([\d.]+) ([MG])iB", peak.get("incomplete", ""))
    least = peak["value"] / MIB
    return least, float(most[1]) * (1024 if most[2] == "G" else 1) if most else least


def assert_right_or_marked(outcome, truth):
    least, most = bounds_of(outcome)
    assert least <= 1.03 * truth + 4
    # A truth has a guess of 1 MiB for the program itself.
    assert most >= 0.97 * truth - 5


@pytest.mark.parametrize("workload", HARD_PEAKS)
@pytest.mark.slow
def test_hard_tree_is_right_or_marked(public, workload):
    outcome = measure_unprivileged(public, "./memory_workload", workload)
    assert_right_or_marked(outcome, HARD_PEAKS[workload])


def test_forks_that_unmap_what_they_inherit_are_right_or_marked():
    for _ in range(5):
        outcome = measure(BUILD / "tests/memory_workload", "forks-that-trade-what-they-inherit")
        assert_right_or_marked(outcome, 600)


def test_closed_files_in_shared_memory_are_right_or_marked():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        fill = f"for n in 1 2 3; do head -c 100M /dev/zero >{folder}/$n; done"
        least, most = bounds_of(measure("sh", "-c", fill))
    # Other tests may free shared memory of their own meanwhile.
    assert least <= 310 and most > 250


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.slow
def test_random_tree_is_right_or_marked(seed):
    steps, truth = random_tree(seed)
    assert_right_or_marked(measure(BUILD / "tests/scripted_tree", *steps), truth)


def test_closed_page_tables_give_both_bounds_and_the_remedy(public):
    outcome = measure_unprivileged(public, "./memory_workload", "closed-rewriting-forks")
    assert bounds_of(outcome) == (near(400), near(800))
    assert "closed to this user; root would settle it" in outcome.err


OWN_PIDS = ["unshare", "--pid", "--fork", "--map-root-user"]


def test_proc_of_an_outer_namespace_will_do():
    outcome = measure(BUILD / "tests/memory_workload", "concurrent", before=OWN_PIDS)
    assert bounds_of(outcome) == (near(800), near(800))
    script = "(trap 'echo ended >told; exit' TERM; sleep 600 & wait) & wait"
    outcome = measure("sh", "-c", script, flags=["--timeout=1s"], before=OWN_PIDS)
    assert (outcome.status, Path("told").read_text()) == (124, "ended\n")


def test_failure_under_a_ulimit_names_it():
    script = 'ulimit -v 200000; exec "$0" steady'
    failed = measure("sh", "-c", script, BUILD / "tests/memory_workload")
    assert "address space (ulimit -v) was limited to 195 MiB" in failed.err
    assert "ulimit -v)" not in measure("sh", "-c", "ulimit -v 200000").err


def test_kill_for_lack_of_memory_is_told_with_the_cgroups_limit():
    Path("vmstat").write_text("oom_kill 3\n")
    script = """mount --bind vmstat /proc/vmstat; mount -t tmpfs none /sys/fs/cgroup
        for folder in /sys/fs/cgroup /sys/fs/cgroup/memory; do
            mkdir -p $folder; echo 1073741824 >$folder/memory.max; echo oom 1 >$folder/memory.events
        done; exec "$@" """
    before = ["unshare", "--mount", "--map-root-user", "sh", "-ec", script, "sh"]
    assert "out of memory" not in measure("sh", "-c", "kill -9 $$", before=before).err
    outcome = measure("sh", "-c", "echo oom_kill 4 >vmstat; kill -9 $$", before=before)
    assert "out of memory" in outcome.err and "limit of 1.00 GiB" in outcome.err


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
