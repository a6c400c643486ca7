import os
import signal
import sys
from pathlib import Path

import pytest

from tests.support.nvidia import Nvidia
from tests.support.program import HIWATER, hiwater, wait_until
from tests.support.terminal import Pty

pytestmark = pytest.mark.real_time


def versus(*arguments, **options):
    return hiwater("versus", "--json", "-", *arguments, **options)


def verdicts(outcome):
    return {(v["name"], v["metric"]): v["verdict"] for v in outcome.json["verdicts"]}


def test_it_stops_once_it_is_sure_and_judges_each_against_the_first():
    outcome = versus("sleep 0.04", "sleep 0.12", "true", "--time", "1h")
    found = verdicts(outcome)
    assert (found["sleep 0.12", "time"], found["true", "time"]) == ("worse", "better")
    assert outcome.status == 1


@pytest.mark.unsanitized
@pytest.mark.slow
def test_host_and_gpu_peaks_are_compared(tmp_path):
    Path("take.py").write_text("""if True:
        import os, pathlib, sys
        from tests.support.nvidia import idle_gpus, tell_story, using, US
        held = b"x" * (int(sys.argv[1]) << 20)
        path = pathlib.Path(os.environ["NVML_SIMULATION"])
        tell_story(path, idle_gpus(1), using(0, (US, 200 - int(sys.argv[1]))))
        tell_story(path, idle_gpus(1), {})""")
    small, large = (f"{sys.executable} take.py {size}" for size in (10, 90))
    # Memory settles in a few rounds. The time, which may lie at the threshold, need not.
    flags = ["--warmup=0", "--time=20s", "--threshold=30%"]
    found = verdicts(versus(small, large, *flags, env=Nvidia(tmp_path).env))
    assert (found[large, "host_peak"], found[large, "gpu_peak"]) == ("worse", "better")


def test_order_is_random_and_every_run_is_prepared_for():
    commands = ["echo A >>log", "echo B >>log; sleep 0.003", "echo C >>log; sleep 0.003"]
    outcome = versus(*commands, "--prepare", "echo p >>log", "--warmup", "20", "--time", "1ms")
    log = Path("log").read_text().split()
    rounds = ["".join(log[at + 1 : at + 6 : 2]) for at in range(0, len(log), 6)]
    assert (set(log[::2]), len(rounds)) == ({"p"}, 28)
    assert (set(map("".join, map(sorted, rounds))), len(set(rounds)) > 2) == ({"ABC"}, True)
    assert outcome.json["new"].startswith("8 rounds")


@pytest.mark.parametrize(
    ("command", "parent"), [("./parent 'a b' \"c\"", "hw-keeper"), ("./parent; true", "sh")]
)
def test_shell_is_used_only_when_needed(command, parent):
    Path("parent").write_text("#!/bin/sh\necho noise; cat /proc/$PPID/comm >parent.txt\n")
    Path("parent").chmod(0o755)
    outcome = versus(command, "cd .", "--time=1ms")
    assert (Path("parent.txt").read_text().strip(), "noise" in outcome.out) == (parent, False)


@pytest.mark.parametrize(
    ("commands", "words"),
    [(["true"], "two commands"), (["true", " "], "empty"), (["true", "false"], "'false' failed")],
)
def test_bad_commands(commands, words):
    outcome = versus(*commands)
    assert (outcome.status, words in outcome.err) == (2, True)


def test_progress_shows_and_ctrl_c_gives_what_is_known():
    with Pty([HIWATER, "versus", "--time=1h", "--threshold=0", "true", "true"]) as terminal:
        wait_until(lambda: "rounds ─" in terminal.output or "rounds ━" in terminal.output)
        terminal.type("\x03")
        assert terminal.wait() == -signal.SIGINT
    assert "verdict" in terminal.output


def test_command_that_goes_to_the_background_is_warned_of():
    outcome = hiwater("versus", "--time=1ms", "--warmup=0", "true", "sleep 1 & true")
    assert "'sleep 1 & true': 1 descendant still running" in outcome.err


def test_a_run_that_outlasts_its_timeout_ends_the_comparison():
    outcome = hiwater("versus", "--timeout=1s", "true", "sleep 600")
    assert (outcome.status, "timed out after" in outcome.err) == (2, True)


def test_least_rounds_are_run_however_short_the_time_limit():
    outcome = hiwater("versus", "--json=-", "--time=1ms", "true", "sleep 0.3")
    assert (outcome.json["verdicts"][0]["verdict"], outcome.status) == ("worse", 1)


@pytest.mark.parametrize(
    "report",
    [
        "BenchmarkSum-2  1000000  1043 ns/op",
        "test sum ... bench:  1,043 ns/iter (+/- 12)",
        "Benchmark Results",
    ],
)
def test_harness_that_times_itself_never_passes_on_the_time_of_its_process(report):
    command = f"sh -c 'seq 100000; echo \"{report}\"'"
    outcome = hiwater("versus", "--time=1ms", "--threshold=500%", command, command)
    assert (outcome.status, "run for a set time" in outcome.out) == (3, True)


@pytest.mark.parametrize("flags", [[], ["--together"]])
def test_every_run_gets_the_rest_of_a_redirected_file(flags):
    Path("input").write_text("skipped\nwanted\n")
    with open("input", "rb", buffering=0) as file:
        file.seek(8)
        versus("cat >>first", "cat >>second", "--time=1ms", *flags, stdin=file)
    first, second = Path("first").read_text(), Path("second").read_text()
    assert first == second == "wanted\n" * first.count("\n")
    assert first.count("\n") >= 8


@pytest.mark.parametrize("producer", ["echo few", "seq 1000000", "sleep 0.5; echo late"])
def test_piped_input_that_only_one_run_would_get_is_refused(producer):
    outcome = hiwater("-c", f"({producer}) | {HIWATER} versus sort 'sort -r'", program="sh")
    assert (outcome.status, "one run read what was piped in" in outcome.err) == (2, True)


def test_pipe_that_no_command_reads_is_left_alone():
    reader, writer = os.pipe()
    outcome = versus("true", "true x", "--time=1ms", stdin=reader)
    os.close(reader)
    os.close(writer)
    assert ("true x", "time") in verdicts(outcome)
