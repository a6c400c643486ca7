"""Tracing real OpenCL programs on PoCL."""

import gzip
import os
import re
import signal
import sys
from pathlib import Path

import pytest

from tests.support.program import BUILD, HIWATER, MIB, hiwater, measure
from tests.support.tracing import found, leaks, line_marked, place_of, workload

PROGRAM = "opencl_workload"


def trace(name, **options):
    return leaks(*workload(PROGRAM, name), **options)


def at(mark):
    return line_marked(PROGRAM, mark)


@pytest.mark.parametrize(
    ("name", "peak", "expected"),
    [
        ("plain", 4 * MIB + 3001, [(4 * MIB + 1, 1, "plain"), (3000, 3, "small")]),
        ("retain", 2 * MIB, [(2 * MIB, 1, "retain")]),
        ("sub-buffer", 8 * MIB, [(8 * MIB, 1, "parent")]),
        ("failed", 512, [(512, 1, "after-failure")]),
        ("children", 10 * MIB, [(30 * MIB, 3, "child")]),
        ("exec", 20 * MIB, [(20 * MIB, 1, "before-exec")]),
        ("closed", MIB, [(MIB, 1, "closed")]),
        ("threads", pytest.approx(8 * MIB, abs=8 * 4096), [(8 * MIB, 8, "thread")]),
    ],
)
def test_leak_to_the_byte_and_the_line(name, peak, expected):
    outcome = trace(name)
    groups = outcome.result["leaks"]
    assert found(groups, frame=1) == [(size, count, at(mark)) for size, count, mark in expected]
    assert {place_of(group["stack"][0]) for group in groups} == {at("buffer")}  # Inlined.
    assert outcome.value("gpu_leaked") == sum(size for size, _, _ in expected)
    assert outcome.value("gpu_allocated") == peak
    assert outcome.status == 1


@pytest.mark.parametrize(("name", "size"), [("svm", 6 * MIB), ("image", 256 * 128 * 16)])
def test_other_kinds_of_memory(name, size):
    assert found(trace(name).result["leaks"]) == [(size, 1, at(name))]


def test_summary_has_demangled_names_and_lines():
    summary = trace("retain").err
    assert "2.00 MiB (2097152 bytes) in 1 OpenCL allocation" in summary
    assert re.search(rf"::surplus_retain\(\) +\S*{PROGRAM}.cpp:{at('retain')[1]}\n", summary)
    assert "FAILED: 2.00 MiB leaked" in summary


def test_clean_program_passes_and_shows_what_was_live_at_its_peak():
    outcome = trace("clean")
    assert (outcome.status, outcome.value("gpu_leaked"), outcome.result["leaks"]) == (0, 0, [])
    assert outcome.value("gpu_allocated") == 8 * MIB
    live = found(outcome.result["live_at_peak"], frame=1)
    assert (live[0], live[1][0], len(live)) == ((5 * MIB, 1, at("clean-peak")), 3 * MIB, 2)


def test_peak_is_of_the_whole_tree():
    outcome = trace("together")
    assert (outcome.status, outcome.value("gpu_allocated")) == (0, 28 * MIB)
    assert sum(group["bytes"] for group in outcome.result["live_at_peak"]) == 28 * MIB


def test_released_buffer_that_a_queue_still_holds_is_no_leak():
    outcome = trace("queued")
    assert outcome.status == 0
    assert [group["bytes"] for group in outcome.result["retained"]] == [MIB]


def test_killed_process_leaves_its_records():
    outcome = trace("killed")
    assert outcome.status == 137
    assert found(outcome.result["leaks"], frame=1) == [(12 * MIB, 1, at("killed"))]


def test_opencl_loaded_by_dlopen():
    outcome = leaks(*workload("opencl_by_dlopen"))
    assert found(outcome.result["leaks"]) == [
        (777_000, 1, line_marked("opencl_by_dlopen", "dlopen"))
    ]


def test_pyopencl_leak_has_its_python_line():
    script = """import ctypes, pyopencl as cl
context = cl.create_some_context(interactive=False)
def lose(thing):
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(thing))
def train():
    lose(cl.Buffer(context, cl.mem_flags.READ_WRITE, 3 << 20))
    lose(cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=bytes(5000)))
    cl.Buffer(context, cl.mem_flags.READ_WRITE, 9 << 20)
train()
"""
    Path("job.py").write_text(script)
    groups = leaks(sys.executable, "job.py").result["leaks"]
    assert found(groups) == [(3 * MIB, 1, ("job.py", 6)), (5000, 1, ("job.py", 7))]
    assert [frame["function"] for frame in groups[0]["stack"]] == ["train", "<module>"]


def test_a_leak_has_its_python_line_in_a_threaded_program_without_the_gil():
    script = """import ctypes, threading, pyopencl as cl
context = cl.create_some_context(interactive=False)
create = ctypes.CDLL(None).clCreateBuffer
def work():
    create(ctypes.c_void_p(context.int_ptr), ctypes.c_uint64(1), ctypes.c_size_t(4096), None, None)
thread = threading.Thread(target=work)
thread.start()
thread.join()
"""
    Path("job.py").write_text(script)
    assert found(leaks(sys.executable, "job.py").result["leaks"]) == [(4096, 1, ("job.py", 5))]


def test_tracing_devices_alone_leaves_malloc_alone():
    script = 'nm -D --defined-only $(grep -o "/.*hiwater.*[.]so.*" /proc/$$/maps | sort -u)'
    exported = leaks("sh", "-c", script).out
    names = {line.split()[-1] for line in exported.splitlines() if line}
    assert "clCreateBuffer" in names and names.isdisjoint({"malloc", "free", "mmap"})


def test_clpeak_is_clean():
    outcome = leaks("clpeak", "--kernel-latency")
    assert "Kernel launch latency" in outcome.out
    assert (outcome.status, outcome.value("gpu_leaked")) == (0, 0)
    assert len(outcome.result["live_at_peak"]) == 2


@pytest.mark.parametrize(
    ("command", "reason"),
    [(["true"], "no tracer attached"), (["env", "-i", *workload(PROGRAM, "plain")], "tracer")],
)
def test_no_tracer_is_no_pass(command, reason):
    outcome = leaks(*command)
    assert (outcome.status, outcome.value("gpu_leaked")) == (3, None)
    assert reason in outcome.err.partition("could not tell: ")[2]


def test_dropped_records_are_no_pass_and_the_program_runs_on():
    assert trace("branches").status == 0
    outcome = leaks("prlimit", "--fsize=100000", *workload(PROGRAM, "branches"))
    assert (outcome.status, outcome.result["exit_status"]) == (3, 0)
    assert "records were dropped" in outcome.err


def test_process_that_still_runs_is_no_pass():
    outcome = trace("survivor")
    os.kill(int(re.findall(r"\(pid (\d+)\)", outcome.err)[0]), signal.SIGKILL)
    assert (outcome.status, outcome.result["leaks"]) == (3, [])


@pytest.mark.parametrize(("tolerance", "status"), [("2MiB", 0), ("2MB", 1)])
def test_tolerance(tolerance, status):
    assert trace("retain", flags=["--tolerance", tolerance]).status == status


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_suppressions(encoding):
    rules = f"# The big one is a pool.\r\n\r\n  opencl_*.cpp:{at('plain')[1]} \r\n"
    Path("rules").write_bytes(rules.encode(encoding))
    outcome = trace("plain", flags=["--suppressions", "rules"])
    assert outcome.value("gpu_leaked") == 3000
    assert [group["reason"] for group in outcome.result["retained"]] == ["suppressed by rules:3"]


def test_bad_suppressions_are_refused():
    Path("rules").write_text("pool\n*\n")
    assert "rules:2: '*' names nothing" in trace("plain", flags=["--suppressions", "rules"]).err
    assert trace("plain", flags=["--suppressions", "absent"]).status == 2


def test_run_with_trace_has_the_same_figures_for_each_run():
    outcome = measure(*workload(PROGRAM, "retain"), flags=["--trace", "--runs", "2"])
    assert (outcome.status, outcome.metric("gpu_leaked")["samples"]) == (0, [2 * MIB, 2 * MIB])
    assert (
        hiwater("run", "--trace", "--limit=gpu_allocated=1m", *workload(PROGRAM, "clean")).status
        == 1
    )


def test_users_layers_and_preloads_stay():
    """The inner hiwater's are a user's own, to the outer one."""
    outcome = leaks(HIWATER, "leaks", "--json", "inner.json", *workload(PROGRAM, "retain"))
    assert outcome.value("gpu_leaked") == 2 * MIB
    assert f'"bytes":{2 * MIB}' in Path("inner.json").read_text()
    shown = hiwater("leaks", "printenv", "LD_PRELOAD", env={"LD_PRELOAD": "libm.so.6"})
    assert shown.out.startswith("libm.so.6:")


def test_nothing_is_left_in_the_temporary_folder(tmp_path):
    assert trace("clean", env={"TMPDIR": str(tmp_path)}).status == 0
    assert not list(tmp_path.iterdir())


def test_a_second_run_replaces_the_page_and_the_profile():
    command = ["leaks", "--output=l.html", "--pprof=l.pb.gz", BUILD / "tests/opencl_workload"]
    assert hiwater(*command, "retain").status == 1
    assert hiwater(*command, "clean").status == 0


def test_a_leak_has_its_source_text_a_flame_graph_and_a_profile_for_pprof():
    flags = ["--json=-", "--output=l.html", "--pprof=l.pb.gz"]
    outcome = hiwater("leaks", *flags, BUILD / "tests/opencl_workload", "retain")
    (leak,) = outcome.result["leaks"]
    site = leak["stack"][leak["site"]]
    assert (
        leak["source"].split()
        == Path(site["file"]).read_text().splitlines()[site["line"] - 1].split()
    )
    assert leak["source"][:20] in outcome.err
    assert '"leaks":{"lines":[{' in Path("l.html").read_text()
    assert b"gpu_leaked" in gzip.decompress(Path("l.pb.gz").read_bytes())
