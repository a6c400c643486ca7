"""Host memory that keeps growing."""

import subprocess
import sys
from pathlib import Path

import pytest

import hiwater as api
from tests.support.program import MIB, hiwater
from tests.support.python import run_pytest, run_python
from tests.support.why import WORKLOAD, line_of, of_script, of_workload

pytestmark = pytest.mark.real_time

AS_A_GATE = {"operation": "leaks", "flags": ["--host"]}


def test_a_leak_is_named_with_its_rate_and_the_cache_beside_it_is_not():
    profile = of_workload("leak", **AS_A_GATE)
    (row,) = profile.why["growing"]
    assert profile.rows_at("leak", [row]) and profile.outcome.status == 1
    seconds = profile.result["metrics"]["time"]["value"]
    assert row["bytes_per_second"] == pytest.approx(50 * MIB / seconds, rel=0.5)
    assert "still growing" in profile.outcome.err and "kept growing" in profile.outcome.err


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


LEAK = STEPS.format("kept.append(b'x' * 200_000)")


@pytest.mark.parametrize(
    "code",
    [
        LEAK + "    if step == 150: time.sleep(2)",
        LEAK + "time.sleep(2)",
        LEAK + "import atexit"
        "\n@atexit.register\ndef slow():\n    end = time.monotonic() + 1.5"
        "\n    while time.monotonic() < end: sum(range(1000))",
    ],
    ids=["pause", "idle end", "slow exit"],
)
def test_time_without_work_does_not_hide_a_leak(code):
    profile = of_script(code, **AS_A_GATE)
    assert profile.outcome.status == 1
    assert profile.value("host_leaked") / MIB == pytest.approx(57, rel=0.25)


def test_a_line_that_replaces_what_another_built_does_not_fail():
    code = "table = [b'a' * 300_000 for _ in range(300)]\n"
    code += "import time\nfor at in range(300): table[at] = b'b' * 300_000; time.sleep(0.005)"
    outcome = of_script(code, **AS_A_GATE).outcome
    assert outcome.status == 3 and "other lines fell by as much" in outcome.err


@pytest.mark.parametrize(("worker_share", "status"), [(2, 0), (0.5, 3)])
def test_a_parent_that_loads_the_data_and_then_waits_for_a_worker(worker_share, status):
    code = f"import subprocess, sys, time\nbegan = time.monotonic()\n{LEAK}\n"
    code += f"end = time.monotonic() + {worker_share} * (time.monotonic() - began)\n"
    code += "work = f'import time\\nwhile time.monotonic() < {end}: pass'\n"
    profile = of_script(code + "subprocess.run([sys.executable, '-c', work])", **AS_A_GATE)
    assert (profile.why["growing"], profile.outcome.status) == ([], status)


RECYCLED = """import os, sys, time
for worker in range(4):
    if os.fork() == 0:
        kept = []
        for request in range(100):
            kept.append(b"x" * 200_000)  # @request
            time.sleep(0.005)
        {}
        sys.exit()
    os.wait()
"""


@pytest.mark.parametrize(("ending", "status"), [("pass", 1), ("del kept", 0)])
def test_workers_that_are_replaced_leak_if_they_keep_it_to_their_end(ending, status):
    code = (
        RECYCLED.format(ending) + "end = time.monotonic() + 1\nwhile time.monotonic() < end: pass"
    )
    assert of_script(code, **AS_A_GATE).outcome.status == status


def test_workers_that_each_free_what_their_one_task_built_do_not_fail():
    outcome = of_script(RECYCLED.format("del kept"), **AS_A_GATE).outcome
    assert outcome.status == 3 and "one process after another freed it" in outcome.err


def test_workers_that_share_an_early_stage_do_not_leak():
    stage = RECYCLED.format("pass").replace("    os.wait()", "for worker in range(4): os.wait()")
    assert (
        of_script(
            stage + STEPS.replace("300", "600").format("b'x' * 200_000"), **AS_A_GATE
        ).outcome.status
        == 0
    )


def test_a_thread_that_leaks_while_an_exit_handler_waits_for_it():
    code = "import atexit, threading\ndef work():" + LEAK.replace("\n", "\n    ")
    code += "\nthread = threading.Thread(target=work, daemon=True)\nthread.start()"
    assert (
        of_script(
            code + "\natexit.register(lambda: [b'x' * (2 << 20), thread.join()])", **AS_A_GATE
        ).outcome.status
        == 1
    )


def test_a_program_that_only_waits_until_it_is_ended_cannot_be_told():
    outcome = hiwater("leaks", "--host", "--timeout=1s", "sleep", "100")
    assert outcome.status == 3 and "too little work" in outcome.err


def test_a_stage_that_has_finished_is_not_growing():
    stage = "{0} = [time.sleep(0.015) or b'x' * (1 << 20) for _ in range(50)]  # @{0}\n"
    profile = of_script("import time\n" + "".join(map(stage.format, "abc")), **AS_A_GATE)
    assert set(profile.by_mark(profile.why["growing"], "bytes_per_second")) == {"c"}


def test_an_import_is_not_growing():
    Path("site-packages").mkdir()
    Path("site-packages/slow.py").write_text(LEAK)
    env = {"PYTHONPATH": str(Path("site-packages").absolute())}
    profile = of_script("import slow" + STEPS.format("b'x' * 200_000"), env=env, **AS_A_GATE)
    assert (profile.why["growing"], profile.outcome.status) == ([], 0)


def test_growth_that_has_only_just_begun_cannot_be_told():
    code = STEPS.replace("300", "700").format(
        "block = b'x' * 300_000; step > 570 and kept.append(block)"
    )
    outcome = of_script(code, **AS_A_GATE).outcome
    assert outcome.status == 3 and "script.py:5 rose by" in outcome.err


@pytest.mark.parametrize("ending", ["timeout", "term"])
@pytest.mark.parametrize(("size", "status"), [(200_000, 1), (0, 0)])
def test_a_server_that_is_ended_gets_the_status_of_its_verdict(ending, size, status):
    loop = STEPS.replace("300", "100_000").format(f"kept.append(b'x' * {size})")
    stop = "    if step == 300: __import__('os').kill(__import__('os').getpid(), 15)"
    flags = ["--host", "--timeout=1.5s" if ending == "timeout" else "--timeout=1min"]
    assert (
        of_script(loop + stop * (ending == "term"), operation="leaks", flags=flags).outcome.status
        == status
    )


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


@pytest.mark.parametrize("item", ["b'x' * 200_000", "[str(n) for n in range(10, 4000)]"])
def test_check_leaks_finds_a_small_leak_in_every_call(item):
    code = f"kept = []\nprint(hiwater.check_leaks(lambda: kept.append({item}), host=True).verdict)"
    assert run_python("import hiwater\n" + code).strip() == "leak"


def test_check_leaks_excuses_an_import_only_once():
    Path("tables.py").write_text("TABLE = b'x' * (10 << 20)")
    code = """import hiwater, sys
sys.path.append(".")
kept = []
def reload():
    import tables
    kept.append(sys.modules.pop("tables"))
print(hiwater.check_leaks(reload, host=True, calls=6).verdict)"""
    assert run_python(code).strip() == "leak"


def test_check_leaks_does_not_count_imports():
    Path("tables.py").write_text("TABLE = b'x' * (30 << 20)")
    code = "with hiwater.check_leaks(host=True) as check: import tables\nprint(check.verdict)"
    assert run_python("import hiwater, sys\nsys.path.append('.')\n" + code).strip() == "clean"


@pytest.mark.parametrize("order", [["first", "second"], ["second", "first"]])
def test_a_limit_gives_the_same_verdict_whichever_test_imports_first(order):
    Path("tables.py").write_text("TABLE = b'x' * (100 << 20)")
    bodies = {
        "first": "import tables; b'x' * (10 << size)",
        "second": "import tables; b'x' * (60 << size)",
    }
    code = "import pytest\npytestmark = pytest.mark.hiwater_limit(host_growth='40MiB')\nsize = 20\n"
    done = run_pytest(code + "".join(f"def test_{name}(): {bodies[name]}\n" for name in order))
    assert "1 failed, 1 passed" in done.stdout and "FAILED test_it.py::test_second" in done.stdout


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
    assert "test_it.py:5" in done.stdout.partition("Still held after the test")[2]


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


@pytest.mark.parametrize(
    ("blocks_a_second", "verdict"), [(160, "is rising"), (0, "shows no lasting rise")]
)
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
