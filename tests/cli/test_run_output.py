"""Records, timelines, repeated runs, limits and bad usage."""

import csv
import os
import re
import signal
import statistics
import subprocess
from pathlib import Path

import pytest

from tests.support.git import commit, git
from tests.support.program import HIWATER, hiwater, measure, strict_json, wait_until
from tests.support.terminal import on_terminal

COUNT = "echo >> count; n=$(wc -l < count);"
NO_GPU = ["--gpu", "none"]


def test_record_has_machine_commit_and_parameters():
    head = commit()
    git("remote", "add", "origin", "https://user:secret@example.invalid/team/repo.git")
    flags = ["--name", "nap", "--param", "n=1", "--param", "mode=a=b"]
    outcome = measure("sleep", "0.05", flags=flags, env={"HIWATER_MACHINE": "runner"})
    record = outcome.json
    assert record["hiwater"] == 1
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", record["started"])
    assert record["machine"]["name"] == "runner"
    assert record["machine"]["kernel"] == os.uname().release
    assert record["commit"] == {
        "hash": head,
        "time": "2026-01-31T13:00:00Z",
        "branch": "main",
        "remote": "https://example.invalid/team/repo.git",
        "dirty": False,
    }
    assert (outcome.result["name"], outcome.result["params"]) == ("nap", {"n": "1", "mode": "a=b"})
    assert outcome.value("time") >= 0.05


def test_no_git_is_needed():
    assert measure("/bin/true", env={"PATH": "/nowhere"}).json["commit"] is None


def test_missing_figure_is_null_with_one_line_of_reason():
    outcome = measure("true", flags=NO_GPU)
    for name in ("gpu_peak", "gpu_util", "gpu_util_peak", "gpu_energy"):
        assert outcome.value(name) is None
        assert outcome.metric(name)["unavailable"] == "--gpu none was given"
    assert outcome.err.count("--gpu none was given") == 1


def test_runs_give_medians_and_warmups_do_not_count():
    outcome = measure("sh", "-c", COUNT, flags=["--runs", "5", "--warmup", "2"])
    time = outcome.metric("time")
    assert Path("count").read_text() == "\n" * 7
    assert len(time["samples"]) == 5
    assert time["value"] == statistics.median(time["samples"])
    assert "median of 5 runs" in outcome.err
    assert "±" in outcome.err


def test_failed_and_timed_out_runs_stay_out_of_the_statistics():
    script = COUNT + "case $n in 2) exit 5 ;; 3) exec sleep 600 ;; esac"
    outcome = measure("sh", "-c", script, flags=["--runs", "4", "--timeout", "2s"])
    assert outcome.status == 5
    assert outcome.result["status"] == "ok"
    assert outcome.result["runs"] == {"succeeded": 2, "failed": 1, "timed_out": 1}
    assert len(outcome.metric("time")["samples"]) == 2


def test_when_no_run_succeeds_their_figures_are_kept_and_marked():
    outcome = measure("false", flags=["--runs", "3"])
    assert outcome.result["status"] == "failed"
    assert len(outcome.metric("time")["samples"]) == 3


@pytest.mark.parametrize(
    ("limits", "status", "words"),
    [
        (["host_peak=2GiB", "time=2min"], 0, "is within its limit of 2.00 GiB"),
        (["host_peak=10 kB"], 1, "is over its limit of 9.77 KiB"),
        (["gpu_peak=1.5g"], 3, "could not tell whether gpu_peak"),
        (["gpu_peak=1.5g", "time=1us"], 1, "is over its limit of 1.00 µs"),
    ],
)
def test_limits_reach_the_exit_status(limits, status, words):
    outcome = measure("true", flags=[*NO_GPU, *(f"--limit={limit}" for limit in limits)])
    assert outcome.status == status
    assert words in outcome.err


def test_failing_commands_status_comes_before_a_limit():
    assert measure("sh", "-c", "exit 9", flags=["--limit", "time=1us"]).status == 9


def test_killed_job_leaves_its_timeline():
    command = [HIWATER, "run", "--timeline", "t.csv", "--", "sleep", "600"]
    with subprocess.Popen(command, start_new_session=True) as job:
        wait_until(lambda: Path("t.csv").exists() and Path("t.csv").read_text().count("\n") > 4)
        os.killpg(job.pid, signal.SIGKILL)
    rows = list(csv.DictReader(Path("t.csv").read_text().splitlines()))
    assert list(rows[0]) == ["seconds", "host_bytes", "gpu_bytes", "run"]
    assert all(int(row["host_bytes"]) > 0 and row["run"] == "1" for row in rows)


def test_record_that_cannot_be_written_goes_to_the_terminal():
    outcome = hiwater("run", "--json", "/dev/full", "true")
    assert outcome.status == 125
    assert "No space left" in outcome.err
    assert strict_json(outcome.err.splitlines()[-1])["results"][0]["name"] == "true"


def test_colour_and_progress_are_for_terminals_only():
    command = ["run", "--runs", "3", "true"]
    assert "\x1b" not in hiwater(*command).err
    coloured = on_terminal(HIWATER, *command)
    assert "\x1b[1m" in coloured
    assert "run 2/3" in coloured
    assert not re.search(r"\x1b\[\d+m", on_terminal(HIWATER, *command, env={"NO_COLOR": "1"}))


def test_names_stay_text():
    outcome = measure("true", flags=["--name", 'a\x1b[2J"\n\udcff'])
    assert outcome.err.startswith('a\\x1b[2J"\\n\\xff\n')
    assert outcome.result["name"] == 'a\x1b[2J"\n\ufffd'


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--runs", "0"], "--runs: cannot use '0'"),
        (["--runs", "2.5"], "give a whole number"),
        (["--timeout", "soon"], "give a duration such as"),
        (["--interval", "0"], "--interval: cannot be 0"),
        (["--limit", "memory=1g"], "choose among time, cpu_time, host_peak"),
        (["--limit", "host_peak=2s"], "give a size such as"),
        (["--limit", "host_peak"], "is not METRIC=VALUE"),
        (["--param", "n"], "is not KEY=VALUE"),
        (["--param", "n=1", "--param", "n=2"], "is given twice"),
        (["--json", "absent/r.json"], "create its folder first"),
        (["--json", "."], "Is a directory"),
        (["--timeline", "absent/t.csv"], "cannot write 'absent/t.csv'"),
        (["--gpu", "99"], "no single GPU is named '99'"),
        (["--run", "2"], "unknown option '--run'"),
        (["-x"], "unknown option '-x'"),
    ],
)
def test_bad_usage_is_refused_before_the_command_runs(flags, words):
    outcome = hiwater("run", *flags, "--", "touch", "ran")
    assert outcome.status == 2
    assert words in outcome.err
    assert not Path("ran").exists()


@pytest.mark.parametrize("arguments", [[], ["run"], ["run", "--runs"], ["frobnicate"]])
def test_incomplete_command_line_exits_2(arguments):
    outcome = hiwater(*arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert "hiwater" in outcome.err


def test_help_and_version():
    assert "--limit METRIC=VALUE" in hiwater("run", "--help").out
    assert re.fullmatch(r"hiwater \d+\.\d+\.\d+\n", hiwater("--version").out)
