import re
import sys
from pathlib import Path

import pytest

from tests.support.program import MIB, hiwater, measure

pytestmark = pytest.mark.unsanitized


def python(code):
    return [sys.executable, "-S", "-c", code]


FILL = python("b'x' * ({n} << 20)")


def fit(scan, *flags, command=FILL):
    return hiwater("fit", "--json=-", f"--scan={scan}", *flags, "--", *command)


def test_a_scan_gives_a_result_for_each_value_and_one_table():
    outcome = measure(*FILL, flags=["--scan=n=10,50"])
    small, large = outcome.json["results"]
    assert (small["name"], small["params"], large["params"]) == (
        large["name"],
        {"n": "10"},
        {"n": "50"},
    )
    rise = large["metrics"]["host_peak"]["value"] - small["metrics"]["host_peak"]["value"]
    assert rise / MIB == pytest.approx(40, abs=2)
    assert hiwater("run", "--scan=n=10,50", "--", *FILL).err.count("host peak") == 1


def test_scans_multiply_and_their_values_reach_no_shell():
    outcome = hiwater("run", "--scan=a=$(x),b c", "--scan=n=0..4:4", "--", "echo", "{a}/{n}")
    assert outcome.out.splitlines() == ["$(x)/0", "$(x)/4", "b c/0", "b c/4"]


def test_a_scan_goes_on_after_a_failure_and_reports_it():
    outcome = measure("sh", "-c", "exit {n}", flags=["--scan=n=7,0"])
    assert [result["status"] for result in outcome.json["results"]] == ["failed", "ok"]
    assert outcome.status == 7


def test_a_run_can_stop_at_its_limit():
    command = python("import time; held = b'x' * (100 << 20); time.sleep(600)")
    outcome = measure(*command, flags=["--limit=host_peak=50MiB", "--stop-at-limit"])
    assert (outcome.status, outcome.result["status"]) == (1, "failed")


def test_fit_finds_the_value_its_growth_and_what_to_ask_for():
    outcome = fit("n=1..100000", "--limit=host_peak=200MiB")
    answer = outcome.json
    (growth,) = (one for one in answer["growth"] if one["metric"] == "host_peak")
    assert (growth["factor"] / MIB, growth["exponent"]) == (pytest.approx(1, rel=0.03), 1)
    assert answer["largest"] == pytest.approx(200 - growth["offset"] / MIB, abs=3)
    assert answer["largest"] - answer["with_room"] == pytest.approx(20, abs=2)
    assert len(answer["trials"]) <= 8 and max(one["value"] for one in answer["trials"]) < 300
    assert (outcome.status, answer["bytes_to_ask"]) == (0, pytest.approx(220 * MIB, abs=4 * MIB))


@pytest.mark.parametrize(
    ("values", "limit", "wanted"),
    [
        ("8,16,32,64,256", "host_peak=150MiB", (64, 64)),
        ("1..20", "host_peak=150MiB", (20, 20)),
        ("40..400:40", "host_peak=220MiB", (200, 160)),
        ("200,400", "host_peak=220MiB", (200, None)),
    ],
)
def test_value_with_room_is_one_of_the_scan(values, limit, wanted):
    answer = fit(f"n={values}", f"--limit={limit}").json
    assert (answer["largest"], answer["with_room"]) == wanted


@pytest.mark.parametrize("flags", [[], ["--limit=time=1h"]])
def test_room_is_left_of_memory_that_ran_out_before_any_limit(flags):
    command = python("b'x' * ({n} << 20)\nif {n} > 200: raise MemoryError")
    answer = fit("n=40..400:40", *flags, command=command).json
    assert (answer["largest"], answer["with_room"]) == (200, 160)


def test_fit_names_a_value_with_room_to_spare():
    command = python("b'x' * ({n} << 20)")
    limits = ["--limit=host_peak=200MiB", "--limit=time=1h"]
    said = hiwater("fit", "--scan=n=1..999", *limits, "--", *command).out
    roomy, largest = re.search(r"about n=(\d+), a tenth.*n=(\d+) fits", said, re.S).groups()
    assert int(largest) - int(roomy) == pytest.approx(20, abs=2)


@pytest.mark.parametrize(
    "death",
    ["raise MemoryError", "exit('CUDA out of memory')", "os.kill(os.getpid(), 9)"],
)
def test_running_out_of_memory_is_too_large(death):
    answer = fit(
        "n=1..1000", command=python(f"import os; from sys import exit\nif {{n}} > 37: {death}")
    ).json
    assert (answer["largest"], answer["smallest_too_large"]) == (37, 38)


def test_a_child_that_runs_out_of_memory_is_too_large():
    child = "test {n} -le 37 || ! echo out of memory >&2"
    driver = python(f"import subprocess; subprocess.run({child!r}, shell=True, check=True)")
    assert fit("n=30..45", command=driver).json["largest"] == 37


def test_another_failure_is_not_taken_for_too_large():
    outcome = fit("n=1..1000", command=python("assert {n} < 10, 'a bug'"))
    assert (outcome.status, outcome.json["complete"]) == (3, False)
    assert "a bug" in outcome.json["trials"][-1]["reason"]


def test_nothing_fits():
    outcome = fit("n=50..100", "--limit=host_peak=20MiB")
    assert (outcome.status, outcome.json["largest"]) == (1, None)


def test_a_limit_that_cannot_be_measured_is_no_pass():
    outcome = fit("n=1..9", "--limit=gpu_peak=1GiB", "--gpu=none")
    assert (outcome.status, outcome.json["largest"]) == (3, None)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "--scan=n"], "is not NAME=VALUES"),
        (["run", "--scan=m=1,2"], "has no {m}"),
        (["run", "--scan=n=9..1"], "is no range"),
        (["run", "--scan=n=1,1"], "comes twice"),
        (["run", "--scan=n=1..99999"], "more than 1000 values"),
        (["run", "--scan=n=1", "--param=n=2"], "given twice"),
        (["run", "--stop-at-limit"], "--limit"),
        (["fit", "--scan=n=a,b"], "no whole number"),
        (["fit"], "give one --scan"),
    ],
)
def test_bad_input_runs_nothing(arguments, words):
    outcome = hiwater(*arguments, "--", "touch", "{n}")
    assert (outcome.status, words in outcome.err) == (2, True), outcome.err
    assert list(Path().iterdir()) == []


def test_with_no_limit_a_trial_stops_short_of_the_available_memory():
    Path("meminfo").write_text("MemAvailable: 100000 kB\nShmem: 0 kB\n")
    script = 'mount --bind meminfo /proc/meminfo; exec "$@"'
    private = ["unshare", "--mount", "--map-root-user", "sh", "-ec", script, "sh"]
    command = python("import time; held = b'x' * ({n} << 20); time.sleep(0.1)")
    outcome = hiwater("fit", "--json=-", "--scan=n=10,40,200", "--", *command, before=private)
    assert (outcome.json["largest"], outcome.json["smallest_too_large"]) == (40, 200)
    assert "available memory" in outcome.json["trials"][-1]["reason"]


def test_every_trial_of_fit_gets_a_redirected_file():
    Path("input").write_text("wanted\n")
    with open("input", "rb") as file:
        command = ["sh", "-c", "cat >>seen # {n}"]
        outcome = hiwater("fit", "--json=-", "--scan=n=1..4", "--", *command, stdin=file)
    assert Path("seen").read_text() == "wanted\n" * len(outcome.json["trials"])
