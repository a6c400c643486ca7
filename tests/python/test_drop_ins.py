"""Each replaced script's interface, and each of its faults."""

import functools
import json
import math
import re
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import hiwater
from hiwater import compat, perf
from tests.support.git import commit, git
from tests.support.nvidia import NOT_SUPPORTED, Nvidia
from tests.support.program import MIB
from tests.support.python import CUDA, run_python, spike, with_cuda


def on_gpus(tmp_path, code, changes=None, **env):
    script = CUDA + "from hiwater.compat import *\n" + textwrap.dedent(code)
    return run_python(script, env=with_cuda(Nvidia(tmp_path, 2, changes)) | env)


def test_profile_on_the_host_needs_no_variables_and_sees_a_short_spike(monkeypatch):
    monkeypatch.delenv("MXNET_KERAS_TEST_MACHINE", raising=False)
    idle = compat.cpu_memory_profile(int)
    seconds, peak = compat.profile(lambda: spike(80))
    assert (seconds > 0, peak - idle) == (True, pytest.approx(80, abs=4))


@pytest.mark.parametrize(("count", "expected"), [("", 320), ("1", 310)])
def test_profile_on_gpus_is_absolute_and_its_poller_ends_with_the_function(
    tmp_path, count, expected
):
    code = f"""
        assert profile(lambda: take(300))[1] == {expected}
        threads = os.listdir("/proc/self/task")
        try: profile(lambda: 1 / 0)
        except ZeroDivisionError: pass
        from tests.support.program import wait_until
        wait_until(lambda: len(os.listdir("/proc/self/task")) <= len(threads))"""
    on_gpus(tmp_path, code, MXNET_KERAS_TEST_MACHINE="GPU", GPU_NUM=count)


def test_profile_is_not_misled_by_a_clock_that_jumps():
    code = """
        import pathlib, time
        from hiwater.compat import profile
        before = time.time()
        seconds, _ = profile(lambda: pathlib.Path("offset").write_text("-10d"))
        assert time.time() < before - 9 * 86400, "the clock did not jump"
        assert 0 < seconds < 86400"""
    Path("offset").write_text("+0")
    (library,) = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
    env = {"LD_PRELOAD": str(library), "FAKETIME_TIMESTAMP_FILE": "offset"}
    run_python(code, env=env | {"FAKETIME_NO_CACHE": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1"})


def test_gpu_mem_profile_keeps_its_input_and_drops_a_cut_off_round():
    Path("log").write_text("index, memory.used [MiB]\n0, 5 MiB\n1, 7 MiB\n0, 900 MiB\n")
    assert (compat.gpu_mem_profile("log"), Path("log").exists()) == (12, True)


def test_poller_sees_every_device_no_neighbour_and_no_negative_utilisation(tmp_path):
    code = """
        from tests.support.nvidia import idle_gpus, using, write_state
        poller = startGpuMetricPolling()
        block = take(32)
        changes = using(1, (os.getpid(), 16), (1, 5000)) | {"1.util": 70}
        write_state(pathlib.Path(os.environ["NVML_SIMULATION"]), idle_gpus(2) | changes)
        polled()
        free(block)
        stopGpuMetricPolling(poller), poller.join()
        assert (poller.maxGpuMemUsed, poller.maxGpuUtil) == (48 * MIB, 70)"""
    on_gpus(tmp_path, code, {"1.util": 60})


def test_tracker_passes_memory_that_went_down_and_starts_afresh(tmp_path):
    code = """
        tracker = mem_tracker()
        tracker.start(); block = take(4); tracker.stop()
        assert (tracker.num_devices, tracker.init_used_mem) == (2, [10 * MIB] * 2)
        assert tracker.used_mem == [14 * MIB, 10 * MIB]
        assert not tracker.validate("up")
        tracker.start(); free(block); tracker.stop()
        assert tracker.validate("down")"""
    on_gpus(tmp_path, code)
    lines = re.sub(
        r"\d{4}-\S+ \S+", "T", Path("gpu_memory_leak_report.txt").read_text()
    ).splitlines()
    assert lines[0] == f"up : FAIL, T Total leak bytes for up is {4 * MIB} on device 1 "
    assert lines[2:] == ["down : PASS, T No memory leak down "] * 2


def test_tracker_waits_for_the_driver_to_give_memory_back(tmp_path):
    code = """
        from tests.support.nvidia import idle_gpus, write_state
        state = pathlib.Path(os.environ["NVML_SIMULATION"])
        tracker = mem_tracker()
        tracker.start()
        write_state(state, idle_gpus(2) | {"1.lingering": 64 * MIB})
        assert hiwater.devices()[1].memory_used == 74 * MIB
        tracker.stop()
        assert tracker.validate("late") and tracker.used_mem == [10 * MIB] * 2"""
    on_gpus(tmp_path, code)


def test_without_a_gpu_nothing_passes_in_silence(tmp_path):
    code = """
        import pytest
        from hiwater.compat import *
        tracker = mem_tracker()
        tracker.start(); tracker.stop()
        with pytest.warns(RuntimeWarning, match="could not tell"): assert not tracker.validate("t")
        assert get_num_of_devices() == 0 and "Exception" in get_nv_info()"""
    run_python(code, env=Nvidia(tmp_path, 0).env)


def test_nvml_helpers_survive_one_field_log_a_failure_and_start_the_driver_once(tmp_path):
    code = """
        import logging, sys
        logging.basicConfig(level="INFO", stream=sys.stdout, format="%(message)s %(gpu_growth)s")
        @nvml_profile
        def work():
            "its doc"
            take(2)
            raise KeyError
        try: work()
        except KeyError: pass
        assert work.__doc__ == 'its doc'"""
    logged = on_gpus(tmp_path, code, {"1.error.util": NOT_SUPPORTED})
    assert logged.startswith("Ran: 'work', NVML returned: {'_Driver_Version': '580.65.06'")
    assert "'GPU_Utilization_Rate': None" in logged
    assert logged.endswith(f"Used memory diff: [{2 * MIB}, 0] {2 * MIB}\n")
    sessions = (tmp_path / "nvml-state.sessions").read_text().split()
    assert sessions.count("init") > sessions.count("shutdown")  # So it was never torn down.


INFO = compat.BenchmarkInfo("m", "12", "Linux 6", "3.11", "abc", "1000", "dev", "H100", ram="8")


def test_asvdb_writes_its_own_layout_and_reads_it_back():
    db = compat.ASVDb("db", "https://token@example.invalid/p")
    results = [
        compat.BenchmarkResult("f", value, [("a", a), ("b", b)], "ms")
        for value, a, b in ((1, 1, None), (2, 2, "x"))
    ]
    db.addResults(INFO, results)
    file = json.loads(Path("db/results/m/abc-python3.11-cuda12-Linux 6.json").read_text())
    assert file["results"] == {
        "f": {"params": [["1", "2"], ["NaN", "x"]], "result": [1, None, None, 2]}
    }
    reader = compat.ASVDb("db")
    reader.loadConfFile()
    assert (reader.repo, reader.branches, reader.projectName) == (
        "https://example.invalid/p.git",
        ["dev"],
        "p",
    )
    ((info, found),) = reader.getResults([INFO])
    assert (info, found[::3]) == (INFO, results)
    assert [row["value"] for row in hiwater.rows(hiwater.load("db"))] == [0.001, 0.002]
    with pytest.raises(ValueError, match="0 parameters"):
        db.addResult(INFO, compat.BenchmarkResult("f", 1))
    with pytest.raises(AttributeError):
        compat.ASVDb("other").addResult(INFO, results[0])
    with pytest.raises(FileNotFoundError):
        compat.ASVDb("absent").getInfo()


def test_asvdb_writers_in_parallel_lose_nothing():
    def add(number):
        compat.ASVDb("db", "repo").addResult(INFO, compat.BenchmarkResult(f"f{number}", number))

    with ThreadPoolExecutor(8) as writers:
        list(writers.map(add, range(24)))
    assert len(compat.ASVDb("db").getResults()[0][1]) == 24


def test_asvdb_utils():
    head = commit()
    git("remote", "add", "origin", "https://token@example.invalid/p.git")
    assert compat.utils.getRepoInfo() == ("https://example.invalid/p.git", "main")
    assert compat.utils.getCommitInfo() == (head, "1769864400000")
    with pytest.raises(RuntimeError):
        compat.utils.getCommandOutput("exit 1")


def test_perf_line():
    result = perf.PerfCaseResult("sum", [[11e-6, 13e-6], [15e-6, 15e-6]])
    assert str(result) == (
        "sum                 :    12.000 us   +/- 1.000 (min:   11.000) us"
        "     15.000 us   +/- 0.000 (min:   15.000) us"
    )


def test_perf_cases_need_no_gpu_and_are_torn_down_when_they_raise():
    log = []

    class Suite(perf.PerfCases):
        enable_profiler = enable_line_profiler = True

        def tearDown(self):
            log.append("down")

        @perf.attr(n=3)
        @perf.attr(n_warmup=2, exclude_others=True)
        def perf_chosen(self):
            log.append("call")

        def perf_broken(self):
            raise KeyError

    (result,) = Suite().run()
    assert (log, result.ts.shape, math.isnan(result.gpu_mean())) == (
        ["call"] * 5 + ["down"],
        (2, 3),
        True,
    )
    stats = perf.get_profiler().getstats()
    assert [s.callcount for s in stats if getattr(s.code, "co_name", "") == "perf_chosen"] == [3]
    Suite.perf_chosen.exclude_others = False
    with pytest.raises(KeyError):
        Suite().run()
    assert log[-2:] == ["down", "down"]


def test_perf_keeps_launch_delay_out_of_device_time(tmp_path):
    code = """
        import time
        from hiwater import _frameworks, perf
        _frameworks.current_stream = lambda queue: ("cuda", 0)
        class Suite(perf.PerfCases):
            @perf.attr(n=5, n_warmup=0)
            def perf_dawdles(self):
                time.sleep(0.015)
                cuda.cuMemsetD8Async(ctypes.c_uint64(), 0, ctypes.c_size_t(10**7), None)
        (result,) = Suite().run()
        assert result.cpu_min() >= 0.015 and abs(result.gpu_min() - 0.001) < 1e-6, result"""
    on_gpus(tmp_path, code)


def test_perf_module_runs_in_source_order_and_saves():
    code = """
        from hiwater.perf import PerfCases, attr, run
        class B(PerfCases):
            def perf_z(self): pass
            @attr(skip=True)
            def perf_skipped(self): pass
            def perf_a(self): pass
        class _Hidden(B): pass
        run(__name__)"""
    lines = run_python(code, "--show-gpu", "--json", "r.json", "--save").splitlines()
    assert [(line.split()[0], line.count("min:")) for line in lines] == [("z", 2), ("a", 2)]
    for records in (hiwater.load("r.json"), hiwater.history()):
        assert [(r.name, len(r.samples())) for r in records[0].results] == [
            ("B.z", 10000),
            ("B.a", 10000),
        ]


def test_profilers_take_the_keywords_of_the_original_scripts():
    assert compat.profile(func_to_profile=int)[1] > 0
    assert compat.cpu_memory_profile(func_to_profile=int) > 0
    Path("log").write_text("0, 5\n")
    assert compat.gpu_mem_profile(file_name="log") == 5


def test_nvml_profile_takes_any_callable(caplog):
    class Double:
        def __call__(self, number):
            return 2 * number

    with caplog.at_level("INFO"):
        assert compat.nvml_profile(func=functools.partial(pow, 2))(3) == 8
        assert compat.nvml_profile(Double())(3) == 6
    assert "Ran: 'pow'" in caplog.text and "Double'" in caplog.text


def test_running_poller_has_figures_and_the_old_names_are_there(tmp_path):
    code = """
        poller = startGpuMetricPolling()
        assert (poller.is_alive(), poller.maxGpuMemUsed) == (True, 0)
        take(32), polled()
        assert poller.maxGpuMemUsed == 32 * MIB
        stopGpuMetricPolling(gpuPollObj=poller)
        assert (poller.is_alive(), IS_GPU, GPU_NUM) == (False, True, 2)
        assert utils.getGPUModel() != "unknown" and utils.getCudaVer()"""
    on_gpus(tmp_path, code, MXNET_KERAS_TEST_MACHINE="GPU")


def test_leak_report_counts_hidden_devices_too(tmp_path):
    code = """
        from tests.support.nvidia import idle_gpus, using, write_state
        tracker = mem_tracker()
        tracker.start()
        state = idle_gpus(2) | using(1, (os.getpid(), 16))
        write_state(pathlib.Path(os.environ["NVML_SIMULATION"]), state)
        assert (tracker.validate("t"), tracker.test_name) == (False, "t")"""
    on_gpus(tmp_path, code, CUDA_VISIBLE_DEVICES="1")
    assert Path("gpu_memory_leak_report.txt").read_text().endswith("on device 2 \n")


def test_perf_finds_every_kind_of_case_and_leaves_out_the_rest():
    called = set()
    once = perf.attr(n=1, n_warmup=0, owner="anyone")

    class Suite(perf.PerfCases):
        def __init__(self):
            self.perf_attribute = once(lambda: called.add("attribute"))

        @perf.attr(skip=True, exclude_others=True)
        def perf_skipped(self): ...

        @classmethod
        def perf_of_class(cls):
            called.add(cls.__name__)

    class Overriding(perf.PerfCases):
        def get_cases(self):
            yield "plain", lambda suite: called.add("plain")
            yield "bare", once(lambda: called.add("bare"))

    assert [name for name, _ in Suite().get_cases()] == ["of_class", "attribute"]
    assert len(Suite().run() + Overriding().run()) == 4
    assert called == {"attribute", "Suite", "plain", "bare"}
