"""Host memory that keeps growing."""

import subprocess
import sys
from pathlib import Path

import pytest

import hiwater as api
from tests.support.program import MIB, hiwater
from tests.support.python import run_pytest
from tests.support.why import WORKLOAD, line_of, of_script, of_workload

pytestmark = pytest.mark.real_time

AS_A_GATE = {"operation": "leaks", "flags": ["--host"]}


def test_a_leak_is_named_with_its_rate_and_the_cache_beside_it_is_not():
    profile = of_workload("leak", **AS_A_GATE)
    (row,) = profile.why["growing"]
    assert profile.rows_at("leak", [row]) and profile.outcome.status == 1
    seconds = profile.result["metrics"]["time"]["value"]
    assert row["bytes_per_second"] == pytest.approx(50 * MIB / seconds, rel=0.5)
    assert "still growing" in profile.outcome.err and "host memory leaked" in profile.outcome.err


def test_a_cache_that_levels_off_passes_with_no_gpu():
    profile = of_workload("cache", **AS_A_GATE)
    assert (profile.why["growing"], profile.outcome.status) == ([], 0)


def test_a_leak_within_the_tolerance_passes():
    flags = ["--host", "--tolerance=60MiB"]
    assert of_workload("leak", operation="leaks", flags=flags).outcome.status == 0


def test_a_run_that_is_too_short_cannot_tell():
    outcome = hiwater("leaks", "--host", "true")
    assert outcome.status == 3 and "too short" in outcome.err


@pytest.mark.parametrize(
    ("command", "title"),
    [(["leaks", "--host"], "Memory leaks"), (["why"], "Why this much memory")],
)
def test_a_page_is_titled_for_the_question_that_was_asked(command, title):
    hiwater(*command, "--output=page.html", "sleep", "0.1")
    assert f'"title":"{title}"' in Path("page.html").read_text()


STEPS = """
import time
kept, block = [], bytearray(0)
for step in range(300):
    {}  # @step
    time.sleep(0.004)
"""


@pytest.mark.parametrize(
    ("step", "status"),
    [
        ("kept += [str(n) for n in range(3000)]", 1),
        ("block += bytes(200_000)", 1),
        ("kept = [bytes(1000) for n in range(3000)]", 0),
        ("kept = kept[-60:] + [b'x' * 500_000]", 0),
    ],
)
def test_python_that_frees_it_all_at_exit(step, status):
    profile = of_script(STEPS.format(step), **AS_A_GATE)
    assert profile.outcome.status == status
    assert len(profile.rows_at("step", profile.why["growing"])) == status


def test_what_had_stopped_before_a_kill_is_not_growing():
    profile = of_script("""
import os, time
kept = []
def step():
    kept.append(b'x' * 100_000)  # @step
    time.sleep(0.004)
start = time.monotonic()
while time.monotonic() < start + 1.6:
    kept.append(b'x' * 200_000)  # @start
    step()
end = start + 1.25 * (time.monotonic() - start)
while time.monotonic() < end:
    step()
os.kill(os.getpid(), 9)
""")
    growing = profile.why["growing"]
    assert [len(profile.rows_at(line, growing)) for line in ("start", "step")] == [0, 1]


def test_a_leak_that_is_spread_over_many_lines():
    lines = "\n    ".join(["kept.append(b'x' * (3000 + step))"] * 60)
    profile = of_script(STEPS.format(lines), **AS_A_GATE)
    assert profile.outcome.status == 1 and len(profile.why["growing"]) > 20


def test_a_leak_on_a_line_that_holds_a_large_base():
    code = "def load(size): return b'x' * size\nbase = [load(1000) for _ in range(150_000)]"
    profile = of_script(code + STEPS.format("kept.append(load(130_000))"), **AS_A_GATE)
    assert profile.result["metrics"]["host_leaked"]["value"] / MIB == pytest.approx(42, rel=0.5)


def test_a_line_can_be_suppressed():
    Path("held.txt").write_text("why_workload.cpp:{}".format(line_of("leak", WORKLOAD)[1]))
    profile = of_workload("leak", operation="leaks", flags=["--host", "--suppressions=held.txt"])
    assert profile.outcome.status == 0 and len(profile.why["growing"]) == 1


def test_check_leaks_takes_host_memory_on_request():
    kept = []
    leak = api.check_leaks(lambda: kept.append(b"x" * (8 * MIB)), host=True)
    assert (leak.verdict, leak.leaked) == ("leak", pytest.approx(8 * MIB, rel=0.1))
    pool = api.check_leaks(lambda: len(kept) > 4 or kept.append(b"x" * (8 * MIB)), host=True)
    assert (pool.verdict, pool.retained) == ("retained", pytest.approx(8 * MIB, rel=0.2))
    with api.check_leaks(host=True) as block:
        assert len(b"x" * (50 * MIB))
    assert block.verdict == "clean"
    assert api.check_leaks(kept.clear).verdict == "unknown"


def test_the_marker_fails_only_a_test_that_grows_twice():
    done = run_pytest(
        """
        import pytest
        pytestmark = pytest.mark.hiwater_no_leaks(host=True)
        kept, cache = [], {}
        def test_leaks(): kept.append(b"x" * (20 << 20))
        def test_warms_up(): cache.setdefault(0, b"x" * (20 << 20))
        """
    )
    assert "1 failed, 1 passed" in done.stdout and "of host memory leaked" in done.stdout


SERVER = """
import sys, time
kept = []
print(flush=True)
began = time.monotonic()
while True:
    while len(kept) < int(sys.argv[1]) * (time.monotonic() - began):
        kept.append(b"x" * (1 << 17))
    passing = b"x" * (1 << 20)
    time.sleep(0.005)
"""


@pytest.mark.parametrize(("blocks_a_second", "verdict"), [(160, "is rising"), (0, "shows no rise")])
def test_watch_ends_with_the_trend_of_the_floor(blocks_a_second, verdict):
    command = [sys.executable, "-c", SERVER, str(blocks_a_second)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        server.stdout.readline()
        outcome = hiwater("watch", "--pid", server.pid, "--interval=50ms", "--count=40", "--json")
        server.kill()
    floor = outcome.json["trees"][0]["host_floor"]
    assert verdict in outcome.err and floor["low"] <= floor["bytes_per_hour"] <= floor["high"]
    truth = blocks_a_second * 3600 << 17
    assert floor["bytes_per_hour"] == pytest.approx(truth, rel=0.3, abs=3600 * MIB)
