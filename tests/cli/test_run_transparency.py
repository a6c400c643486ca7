"""The command keeps its arguments, streams, terminal, signals and exit status."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.program import HIWATER, hiwater, measure, wait_until
from tests.support.terminal import Pty

RELAYED = [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT]
RELAYED += [signal.SIGUSR1, signal.SIGUSR2]

# Logs each signal as it comes, and ends at the one that the test sends last.
LISTENER = """
import os, signal, sys
wanted = [1, 2, 3, 10, 12, 15]
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
if "own-group" in sys.argv:
    os.setpgid(0, 0)
with open("signals", "w", buffering=1) as log:
    while (number := signal.sigwait(wanted)) != int(sys.argv[1]):
        print(int(number), file=log)
"""


def signals_heard(send, last, *arguments):
    """Signals are passed on in order, so a second copy would come before `last`."""
    command = [HIWATER, "run", "--", sys.executable, "-c", LISTENER, str(int(last)), *arguments]
    log = Path("signals")
    with Pty(command) as terminal:
        wait_until(log.exists)
        send(terminal)
        wait_until(log.read_text)
        os.kill(terminal.pid, last)
        assert terminal.wait() == 0
    return [int(line) for line in log.read_text().split()]


def after(number):
    return signal.SIGTERM if number != signal.SIGTERM else signal.SIGUSR1


@pytest.mark.parametrize("number", RELAYED, ids=lambda number: number.name)
@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_signal_reaches_the_command_once(number, kill):
    assert signals_heard(lambda terminal: kill(terminal.pid, number), after(number)) == [number]


@pytest.mark.parametrize("arguments", [[], ["own-group"]])
def test_ctrl_c_reaches_the_command_once(arguments):
    heard = signals_heard(lambda terminal: terminal.type("\x03"), signal.SIGTERM, *arguments)
    assert heard == [signal.SIGINT]


def test_ctrl_c_ends_the_runs_and_hiwater_dies_of_it_after_the_summary():
    script = "touch started; exec sleep 60"
    with Pty([HIWATER, "run", "--runs", "5", "--json", "r.json", "sh", "-c", script]) as terminal:
        wait_until(Path("started").exists)
        terminal.type("\x03")
        assert terminal.wait() == -signal.SIGINT
    assert "host peak" in terminal.output
    assert json.loads(Path("r.json").read_text())["results"][0]["runs"]["failed"] == 1


def test_command_reads_the_terminal():
    script = 'test -t 0 && test -t 1 && test -t 2 && read -r line && echo "got $line"'
    with Pty([HIWATER, "run", "--name", "reader", "sh", "-c", script]) as terminal:
        terminal.type("hello\n")
        assert terminal.wait() == 0
    assert "got hello" in terminal.output


def test_arguments_arrive_as_typed():
    arguments = ["", "a b", "--runs", "--", "[1,2]", "$HOME", "'", "\n", "\udcff", "-h"]
    outcome = hiwater("run", "printf", "<%s>", *arguments)
    assert outcome.out == "".join(f"<{argument}>" for argument in arguments)


def test_streams_are_the_commands_own():
    outcome = hiwater("run", "--", "sh", "-c", "cat; echo trouble >&2", input="piped")
    assert outcome.out == "piped"
    assert outcome.err.startswith("trouble\n")


@pytest.mark.parametrize(
    "script",
    ["ls /proc/self/fd", "grep -E 'Sig(Blk|Ign)' /proc/self/status", "env", "prlimit"],
)
@pytest.mark.parametrize("setup", ["", "trap '' HUP CHLD PIPE;", "exec <&-;"])
def test_command_finds_its_surroundings_unchanged(script, setup):
    def seen(wrapper):
        line = f"{setup} exec {wrapper} {script}"
        done = subprocess.run(["bash", "-c", line], capture_output=True, text=True, check=True)
        return done.stdout

    assert seen(f"'{HIWATER}' run --timeline t.csv --") == seen("")


def test_script_without_a_first_line_runs():
    Path("script").write_text("echo ran")
    Path("script").chmod(0o755)
    assert hiwater("run", "./script").out == "ran\n"


@pytest.mark.parametrize(
    ("script", "status", "message"),
    [
        ("exit 7", 7, "exit status 7"),
        ("kill -SEGV $$", 139, "killed by signal 11"),
        ("kill -KILL $$", 137, "killed by signal 9"),
    ],
)
def test_failed_command_keeps_its_status_summary_and_record(script, status, message):
    outcome = measure("sh", "-c", script)
    assert outcome.status == outcome.result["exit_status"] == status
    assert outcome.result["status"] == "failed"
    assert message in outcome.err
    assert "host peak" in outcome.err
    assert outcome.value("host_peak") > 0


def test_command_that_cannot_start_has_no_figures():
    missing = measure("no-such-program", flags=["--runs", "3"])
    assert (missing.status, missing.value("time")) == (127, None)
    assert "cannot run 'no-such-program': command not found" in missing.err
    assert measure("/etc/passwd").status == 126


def test_timeout_leaves_no_descendant():
    script = """trap '' TERM
        (setsid sh -c 'echo $$ >> pids; exec sleep 600' &)
        sleep 600 & echo $! >> pids; echo $$ >> pids; wait"""
    outcome = measure("sh", "-c", script, flags=["--timeout", "1s"])
    assert outcome.status == 124
    assert outcome.result["runs"] == {"succeeded": 0, "failed": 0, "timed_out": 1}
    pids = Path("pids").read_text().split()
    assert len(pids) == 3
    assert not any(Path("/proc", pid).exists() for pid in pids)


def test_returns_with_the_command_and_names_survivors():
    outcome = measure("sh", "-c", "sleep 600 >/dev/null 2>&1 & echo $! > pid")
    pid = int(Path("pid").read_text())
    os.kill(pid, signal.SIGKILL)
    assert outcome.status == 0
    assert "1 descendant still running" in outcome.err
    assert f"(pid {pid})" in outcome.err


@pytest.mark.parametrize("command", [["./docker", "0"], ["sh", "-c", "./docker 1; true"]])
def test_warns_when_a_daemon_does_the_work(command):
    Path("docker").symlink_to("/bin/sleep")
    assert "docker hands its work to a daemon outside" in measure(*command).err


def test_each_run_gets_a_files_input_and_a_pipe_is_warned_of():
    Path("input").write_text("skipped\nwanted\n")
    with open("input", "rb", buffering=0) as file:
        file.seek(8)
        assert hiwater("run", "--runs=3", "cat", stdin=file).out == "wanted\n" * 3


@pytest.mark.parametrize("producer", ["echo few", "seq 1000000", "sleep 0.3; echo late"])
def test_piped_input_that_only_the_first_run_would_get_is_refused(producer):
    line = f"({producer}) | {HIWATER} run --runs=5 --limit=time=1h -- head -c 100000"
    outcome = hiwater("-c", line, program="sh")
    assert (outcome.status, "one run read what was piped in" in outcome.err) == (2, True)


def test_pipe_among_the_arguments_is_refused_too():
    assert hiwater("-c", f"{HIWATER} run --runs=2 -- cat <(seq 9)", program="bash").status == 2


def test_pipe_that_no_run_reads_is_left_for_the_callers_loop():
    loop = f"seq 3 | while read n; do {HIWATER} run --quiet --runs=2 true && echo $n; done"
    assert hiwater("-c", loop, program="sh").out == "1\n2\n3\n"
    assert hiwater("run", "--runs=2", "cat", input="").status == 0
