import os
import signal
from pathlib import Path

import pytest

from tests.support.program import HIWATER, hiwater, wait_until
from tests.support.terminal import Pty

pytestmark = pytest.mark.real_time

MEETING = """#!/bin/sh
core=$(sed -n 's/^Cpus_allowed_list:.//p' /proc/self/status)
case $core in *[-,]*) exit;; esac
echo $1 >>on-$core
until [ $(($(wc -l <on-$core) % 2)) = 0 ]; do sleep 0.01; done
"""
needs_two_cores = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs two cores")


def versus(*arguments):
    return hiwater("versus", "--json=-", *arguments)


def counting(steps):
    return f"awk 'BEGIN {{ while (n < {steps}) n++ }}'"


def test_cpu_time_and_memory_are_judged():
    outcome = versus(
        "--together", "--time=1min", "--threshold=30%", counting(200_000), counting(900_000)
    )
    found = {verdict["metric"]: verdict["verdict"] for verdict in outcome.json["verdicts"]}
    assert (list(found), found["cpu_time"], outcome.status) == (
        ["cpu_time", "host_peak"],
        "worse",
        1,
    )
    assert "asides" not in outcome.json and "are not seen" in outcome.json["notes"][0]


@needs_two_cores
@pytest.mark.parametrize("cores", [1, 2])
def test_each_round_meets_on_one_core(cores):
    Path("meet").write_text(MEETING)
    Path("meet").chmod(0o755)
    flags = [f"--cores={cores}"] if cores > 1 else []
    versus("--together", *flags, "--time=1ms", "./meet A", "./meet B")
    logs = [log.read_text().split() for log in Path().glob("on-*")]
    meetings = [sorted(log[at : at + 2]) for log in logs for at in range(0, len(log), 2)]
    assert meetings == [["A", "B"]] * 8
    assert cores == 1 or [len(log) for log in logs] == [8, 8]


def test_waiting_is_warned_of():
    notes = versus("--together", "--time=1ms", "true", "sleep 0.2").json["notes"]
    assert any("'sleep 0.2' waits for" in note for note in notes)


@pytest.mark.slow
def test_clash_is_explained():
    command = "mkdir lock && sleep 1 && rmdir lock"
    outcome = versus("--together", "--cores=1", command, command)
    assert (outcome.status, "files and ports of their own" in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("flags", "words"), [([], "needs --together"), (["--together"], "may use")]
)
def test_bad_cores(flags, words):
    outcome = versus(*flags, "--cores=5000", "true", "true")
    assert (outcome.status, words in outcome.err) == (2, True)


@needs_two_cores
def test_ctrl_c_ends_them_all():
    Path("hang").write_text("#!/bin/sh\n[ $(nproc) = 1 ] || exit 0\ntouch $1\nexec sleep 600\n")
    Path("hang").chmod(0o755)
    command = ["env", "-uOMP_NUM_THREADS", HIWATER, "versus", "--together", "./hang A", "./hang B"]
    with Pty(command) as terminal:
        wait_until(lambda: Path("A").exists() and Path("B").exists())
        terminal.type("\x03")
        assert terminal.wait() == -signal.SIGINT


def test_in_turns_cpu_time_is_shown_and_decides_nothing():
    outcome = versus("--time=1ms", "sleep 0.3", counting(900_000))
    (aside,) = outcome.json["asides"]
    assert (aside["metric"], aside["ratio"] > 2) == ("cpu_time", True)
    assert "cpu_time" not in {verdict["metric"] for verdict in outcome.json["verdicts"]}


def test_unsure_answer_does_not_suggest_it_for_a_command_that_waits():
    notes = versus("--time=1ms", "sleep 0.1", "sleep 0.1").json["notes"]
    assert "--together" not in "".join(notes)
