import asyncio
import multiprocessing
import signal
import textwrap
from pathlib import Path

import pytest

import hiwater
from tests.support.git import commit
from tests.support.nvidia import Nvidia
from tests.support.program import MIB
from tests.support.python import CUDA, run_python, spike, with_cuda
from tests.support.records import SAMPLES


def near(mebibytes):
    return pytest.approx(mebibytes * MIB, rel=0.02, abs=MIB)


def test_small_block_after_a_big_one():
    spike(500)
    with hiwater.measure("small") as m:
        spike(200, seconds=0)
    assert m.host_growth == near(200)
    assert m.time > 0
    assert "small\n  time" in repr(m)


def test_exception_comes_through_and_leaves_figures():
    with pytest.raises(KeyError), hiwater.measure("<b>") as m:
        raise KeyError(spike(50))
    assert (m.status, m.host_growth) == ("failed", near(50))
    assert "&lt;b&gt;" in m._repr_html_()


def test_every_kind_of_function_runs_once_and_keeps_its_value():
    calls = []

    class Worker:
        @hiwater.measure
        def method(self):
            calls.append(spike(40))
            return "value"

    @hiwater.measure()
    def generator():
        yield spike(50)

    @hiwater.measure()
    async def coroutine():
        await asyncio.sleep(0)
        return spike(60)

    assert (Worker().method(), list(generator()), asyncio.run(coroutine())) == (
        "value",
        [50 * MIB],
        60 * MIB,
    )
    growths = [f.measurement.host_growth for f in (Worker.method, generator, coroutine)]
    assert (len(calls), growths) == (1, [near(40), near(50), near(60)])


def growth_in_worker(mebibytes):
    with hiwater.measure() as m:
        spike(mebibytes)
    return m.host_growth


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_forked_workers_measure_inside_an_open_scope():
    with hiwater.measure(), multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map(growth_in_worker, [70, 90]) == [near(70), near(90)]


def test_run_from_a_large_interpreter_reads_a_few_mib(capfd):
    ballast = b"x" * (1 << 30)
    result = hiwater.run(["true"], runs=2, params={"n": len(ballast)})
    assert (result.exit_status, len(result.samples()), result.params) == (0, 2, {"n": str(1 << 30)})
    assert result.host_peak < 4 * MIB
    assert capfd.readouterr().err == ""
    assert hiwater.run(["sleep", "60"], timeout="50ms").exit_status == 124
    with pytest.raises(hiwater.Error, match="give a duration"):
        hiwater.run(["true"], timeout="soon")


def test_benchmark_counts_calls_and_stops_at_ctrl_c():
    calls = []
    assert hiwater.benchmark(calls.append, 1, iterations=7, warmup=2).time > 0
    assert len(calls) == 10  # One is for memory.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        hiwater.benchmark(signal.raise_signal, signal.SIGINT)
    signal.signal(signal.SIGINT, before)


def test_records_are_loaded_saved_and_queried():
    head = commit()
    (imported,) = hiwater.load(SAMPLES / "hiwater-least.json")
    assert hiwater.save(imported, hiwater.benchmark(int, name="int")) == 2
    assert hiwater.save(imported) == 0
    (row,) = hiwater.rows(hiwater.history(), name="sort", metric="time")
    assert (row["commit"], row["param.n"], row["value"]) == (head, "1024", 0.012)
    assert "sort n=1024" in repr(imported)


def test_gpu_is_sampled_while_the_gil_is_held_and_leaks_are_found(tmp_path):
    code = """
        take(100)
        with hiwater.measure(gpu_interval="1ms") as m:
            block = take(64)
            ctypes.PyDLL(None).usleep(500_000)  # Keeps the GIL.
            free(block)
        assert (m.gpu_peak, m.gpu_growth) == (164 * MIB, 64 * MIB)
        assert hiwater.devices()[0].memory_used == 110 * MIB
        assert hiwater.check_leaks(lambda: take(8), settle=0).leaked == 8 * MIB
        with hiwater.check_leaks() as check:
            free(take(8))
        assert check.passed"""
    run_python(CUDA + textwrap.dedent(code), env=with_cuda(Nvidia(tmp_path)))


def test_without_a_gpu_figures_are_none_and_a_check_does_not_pass(tmp_path):
    code = """
        import hiwater
        with hiwater.measure() as m: pass
        assert m.gpu_peak is None and "GPU was found" in m.why("gpu_peak")
        check = hiwater.check_leaks(int)
        assert (check.verdict, bool(check)) == ("unknown", False)"""
    run_python(code, env=Nvidia(tmp_path, 0).env)


def test_pyopencl_on_pocl():
    run_python("""
        import hiwater, pyopencl as cl, statistics
        context = cl.create_some_context(interactive=False)
        queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
        def buffer(size): return cl.Buffer(context, cl.mem_flags.READ_WRITE, size)
        source = "kernel void spin(global uint* x)"
        source += "{ uint v = *x; for (int n = 20000000; n--;) v = v * v + 1; *x = v; }"
        spin, cell, events = cl.Program(context, source).build().spin, buffer(4), []
        def launch(): events.append(spin(queue, (1,), None, cell))
        result = hiwater.benchmark(launch, queue=queue, warmup=1, iterations=13)
        times = [(e.profile.end - e.profile.start) * 1e-9 for e in events]
        own = statistics.median(times)
        # On a busy machine a marker may run late, but never early.
        assert min(times) <= min(result.data["metrics"]["gpu_time"]["samples"]) < 1.5 * own
        assert min(result.data["metrics"]["launch_time"]["samples"]) < own / 10

        with hiwater.measure(queue=queue) as m:
            buffer(9 << 20)
            kept = [buffer(1 << 20)]
        assert (m.allocator_peak, m.allocator_live) == (9 << 20, 1 << 20), m
        assert hiwater.check_leaks(lambda: kept.append(buffer(4096))).leaked == 4096
        def cycle():
            loop = [buffer(4096)]
            loop.append(loop)
        assert hiwater.check_leaks(cycle).verdict == "clean"
    """)


def test_leak_of_managed_memory_is_found(tmp_path):
    code = """
        def leak(): cuda.cuMemAllocManaged(ctypes.byref(ctypes.c_uint64()), 200 * MIB, 1)
        take(100)
        assert hiwater.check_leaks(leak, settle=0).leaked == 200 * MIB"""
    run_python(CUDA + textwrap.dedent(code), env=with_cuda(Nvidia(tmp_path)))


def test_other_threads_run_while_the_driver_starts(tmp_path):
    """The simulation notes when its slow start begins, and each poll after it."""
    code = """
        import os, threading, time, hiwater
        delays, inside = os.environ["NVML_SIMULATION"] + ".delays", []
        def look():
            while not os.path.exists(delays): time.sleep(0.001)
            inside.append(not os.path.exists(os.environ["NVML_SIMULATION"] + ".polls"))
        threading.Thread(target=look).start()
        with hiwater.measure(): time.sleep(0.1)
        assert inside == [True]"""
    run_python(code, env=Nvidia(tmp_path, changes={"delay_ms.init": 2000}).env)


def test_stuck_driver_holds_up_neither_devices_nor_a_leak_check(tmp_path):
    code = """
        import os, threading, hiwater
        found = []
        asking = threading.Thread(target=lambda: found.append(hiwater.devices()))
        asking.start()
        with hiwater.check_leaks() as check: asking.join()
        assert (found, check.verdict) == ([[]], "unknown"), (found, check)
        assert "did not answer" in check.explanation
        os._exit(0)"""
    run_python(code, env=Nvidia(tmp_path, changes={"0.delay_ms.used": 600_000}).env)


@pytest.mark.parametrize("call", ["measure(work)()", "check_leaks(work)", "benchmark(work)"])
def test_daemon_thread_that_measures_does_not_abort_the_exit(call):
    run_python(f"""
        import threading, time, hiwater
        working = threading.Event()
        def work(): working.set(), time.sleep(0.001)
        def for_ever():
            while True: hiwater.{call}
        threading.Thread(target=for_ever, daemon=True).start()
        working.wait()
        class Slow:
            def __del__(self, sleep=time.sleep): sleep(0.05)
        gives_the_thread_a_turn_during_exit = Slow()""")


def test_path_is_never_cut_short():
    with pytest.raises(ValueError, match="null character"):
        hiwater.history(db="cut.db\0more")
    with pytest.raises(hiwater.Error, match="absent"):
        hiwater.load(b"absent")


def test_scope_has_its_workers_copies_and_the_next_has_none_of_them():
    run_python("""
        import mmap, os, time, hiwater
        MIB = 1 << 20
        def rewrite(): block[::4096] = bytes(len(block) // 4096)
        block = mmap.mmap(-1, 160 * MIB, mmap.MAP_PRIVATE)
        rewrite()
        (done, tell), (until_exit, kept_open) = os.pipe(), os.pipe()
        with hiwater.measure() as copying:
            for _ in range(2):
                if os.fork() == 0:
                    os.close(kept_open), rewrite(), os.write(tell, b"."), os.read(until_exit, 1)
                    os._exit(0)
            os.read(done, 1), os.read(done, 1)
        with hiwater.measure() as sleeping: time.sleep(0.3)
        assert abs(copying.host_growth - 320 * MIB) < 14 * MIB, copying
        assert sleeping.host_growth < 4 * MIB, sleeping""")


def test_why_gives_the_reason_for_a_figure_that_is_only_a_bound():
    Path("docker").write_text("#!/bin/sh\n")
    Path("docker").chmod(0o755)
    result = hiwater.run(["./docker"])
    assert result.host_peak > 0
    assert result.why("host_peak") == result.data["metrics"]["host_peak"]["incomplete"]
    assert result.why("time") is None
