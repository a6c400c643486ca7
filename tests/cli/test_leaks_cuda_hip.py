"""Tracing on the simulated CUDA driver, CUPTI and HIP runtime."""

import os
import sys
from pathlib import Path

import pytest

from tests.support.program import BUILD, HIWATER, MIB
from tests.support.tracing import found, leaks, line_marked, workload

CUPTI = BUILD / "tests/cupti/libcupti.so.13"
KINDS = [(5 * MIB, "plain"), (4 * MIB, "managed"), (3 * MIB, "async")]


def trace(api, name, **env):
    return leaks(*workload(f"{api}_workload", name), env={"HIWATER_CUPTI": str(CUPTI)} | env)


@pytest.mark.parametrize(
    ("api", "name", "expected"),
    [
        ("cuda", "kinds", [*KINDS, (2 * MIB, "pool"), (1024 * 10, "pitch")]),
        ("cuda", "clean", []),
        ("cuda", "threads", []),
        ("cuda", "failed-free", [(MIB, "failed-free")]),
        ("cuda", "virtual", [(6 * MIB, "still-mapped")]),
        ("cuda", "contexts", [(2 * MIB, "outlives-context"), (MIB, "other-context")]),
        ("hip", "kinds", [*KINDS, (1024 * 30, "volume"), (1024 * 10, "pitch")]),
        ("cuda", "host-memory", [(2 * MIB, "on-device")]),
        ("cuda", "capture", [(3 * MIB, "beside-capture"), (2 * MIB, "after-capture")]),
        ("cuda", "forks", [(2 * MIB, "parent"), (MIB, "child")]),
        ("hip", "clean", []),
        ("hip", "reset", []),
        ("hip", "capture", []),
    ],
)
def test_leaks(api, name, expected):
    outcome = trace(api, name)
    places = [(size, 1, line_marked(f"{api}_workload", mark)) for size, mark in expected]
    assert found(outcome.result["leaks"]) == places
    assert outcome.result["tracers"] == [api.upper()]
    assert outcome.status == (1 if expected else 0)


def test_pytorchs_pool_is_retained_unless_it_is_switched_off():
    outcome = trace("cuda", "torch")
    (pool,) = outcome.result["retained"]
    assert (outcome.status, pool["bytes"], pool["reason"]) == (
        0,
        20 * MIB,
        "PyTorch's caching allocator",
    )
    assert trace("cuda", "torch", PYTORCH_NO_CUDA_MEMORY_CACHING="1").status == 1


@pytest.mark.parametrize(
    ("env", "words"),
    [
        (
            {"HIWATER_CUPTI": "/nowhere"},
            "libcupti was not found; `pip install 'nvidia-cuda-cupti<14'`",
        ),
        ({"CUPTI_SIMULATION_TAKEN": "1"}, "a profiler or debugger has CUPTI already"),
    ],
)
def test_without_cupti_it_cannot_tell(env, words):
    outcome = trace("cuda", "kinds", **env)
    assert (outcome.status, outcome.value("gpu_leaked")) == (3, None)
    assert words in outcome.err


@pytest.mark.parametrize(
    ("name", "size", "reason"),
    [
        ("rmm", 40 * MIB, "RMM's pool"),
        ("handle-for-each-thread", 32 * MIB, "held for a handle of a vendor's library"),
    ],
)
def test_what_a_library_keeps_is_retained(name, size, reason):
    outcome = trace("cuda", name)
    assert [(g["bytes"], g["reason"]) for g in outcome.result["retained"]] == [(size, reason)]
    assert outcome.status == 0
    assert "no GPU memory leaked" in outcome.err


def test_handle_that_is_made_again_and_again_is_a_leak():
    outcome = trace("cuda", "handle-for-each-call")
    place = line_marked("cuda_workload", "again")
    assert found(outcome.result["leaks"], frame=1) == [(40 * MIB, 5, place)]


@pytest.mark.parametrize(
    ("api", "name", "words"),
    [
        ("cuda", "capture", "under stream capture"),
        ("hip", "capture", "under stream capture"),
    ],
)
def test_what_tracing_leaves_out_or_takes_away_is_said(api, name, words):
    assert words in trace(api, name).err
    assert words not in trace(api, "clean").err


@pytest.mark.parametrize("kept", ["none", "captured", "typed", "general"])
def test_graphs_memory_makes_the_peak_a_bound_and_passes_only_if_it_is_freed(kept):
    outcome = trace("cuda", f"graph-keeps-{kept}")
    assert "graphs" in outcome.metric("gpu_allocated")["incomplete"]
    assert ("incomplete" in outcome.metric("gpu_leaked")) == (kept != "none")
    assert outcome.status == (0 if kept == "none" else 3)


def test_tracing_works_without_what_gvisor_lacks():
    command, env = workload("cuda_workload", "forks"), {"HIWATER_CUPTI": str(CUPTI)}
    outcome = leaks(*command, env=env, before=workload("as_in_gvisor"))
    assert [group["bytes"] for group in outcome.result["leaks"]] == [2 * MIB, MIB]
    assert (outcome.status, outcome.value("gpu_allocated")) == (1, 3 * MIB)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to drop it")
def test_child_that_drops_root_is_no_pass():
    script = """import ctypes, os, sys
plugin = ctypes.CDLL(sys.argv[1])
os.setuid(65534)
plugin.leak_in_plugin()"""
    command = ["sh", "-c", '"$1" clean && shift && "$@"', "sh", *workload("hip_workload")]
    command += [sys.executable, "-c", script, BUILD / "tests/libhip_plugin.so"]
    outcome = leaks(*command, env={"TMPDIR": "/tmp"})
    assert (outcome.status, outcome.value("gpu_leaked")) == (3, None)
    assert "a process of another user cannot write to the trace" in outcome.err


def test_cupti_is_found_among_pips_packages():
    folder = Path("venv/lib/python3.12/site-packages/nvidia/cuda_cupti/lib")
    folder.mkdir(parents=True)
    (folder / "libcupti.so.12").symlink_to(CUPTI)
    Path("venv/bin").mkdir()
    Path("venv/bin/python").symlink_to(workload("cuda_workload")[0])
    assert leaks("venv/bin/python", "clean", env={"LD_LIBRARY_PATH": ""}).status == 0


def test_users_own_injection_is_started_first():
    """To the inner hiwater the outer one's is the user's, and that one gets CUPTI."""
    command = [HIWATER, "leaks", *workload("cuda_workload", "failed-free")]
    outcome = leaks(*command, env={"HIWATER_CUPTI": str(CUPTI)})
    assert outcome.value("gpu_leaked") == MIB


def test_hip_in_a_library_that_is_loaded_privately_and_unloaded():
    script = """import ctypes, _ctypes, sys
plugin = ctypes.CDLL(sys.argv[1])
assert plugin.leak_in_plugin() & 1
_ctypes.dlclose(plugin._handle)"""
    (group,) = leaks(sys.executable, "-c", script, BUILD / "tests/libhip_plugin.so").result["leaks"]
    assert found([group]) == [(4096, 1, line_marked("hip_plugin", "plugin"))]
    assert found([group], frame=1) == [(4096, 1, ("<string>", 3))]


PROFILED = """import ctypes, struct, sys
cuda, cupti = ctypes.CDLL("libcuda.so.1"), ctypes.CDLL(sys.argv[1])
block, handle = ctypes.c_uint64(), ctypes.c_void_p()
beside_others = ctypes.create_string_buffer(struct.pack("4NB7x", 40, 0, 0, 0, 1))
assert cuda.cuInit(0) == cuda.cuMemAlloc_v2(ctypes.byref(block), ctypes.c_size_t(1 << 20)) == 0
assert {call} == 0
cuda.cuMemFree_v2(block)"""
SUBSCRIBE = "cupti.cuptiSubscribe(ctypes.byref(handle), None, None)"
SUBSCRIBE_V2 = "cupti.cuptiSubscribe_v2(ctypes.byref(handle), None, None, beside_others)"


def with_a_profiler(call, version):
    env = {"HIWATER_CUPTI": str(CUPTI), "LD_LIBRARY_PATH": f"{BUILD}/tests/cuda"}
    env["CUPTI_SIMULATION_VERSION"] = version
    return leaks(sys.executable, "-c", PROFILED.format(call=call), CUPTI, env=env)


@pytest.mark.parametrize(
    ("call", "version"),
    [
        (SUBSCRIBE, "130001"),
        (SUBSCRIBE.replace("cupti.", "ctypes.CDLL(None)."), "130001"),
        (SUBSCRIBE_V2, "130001"),
        (SUBSCRIBE, "130200"),
        ("cupti.cuptiActivityEnable(10)", "130200"),
    ],
)
def test_tracer_gives_way_to_the_programs_profiler_and_marks_its_figures(call, version):
    outcome = with_a_profiler(call, version)
    assert (outcome.result["exit_status"], outcome.status) == (0, 3)
    assert "own profiler" in outcome.metric("gpu_allocated")["incomplete"]
    assert (outcome.value("gpu_leaked"), outcome.result["leaks"]) == (None, [])


def test_tracer_and_profiler_share_a_cupti_that_takes_several_subscribers():
    outcome = with_a_profiler(SUBSCRIBE_V2, "130200")
    assert (outcome.status, outcome.value("gpu_allocated")) == (0, MIB)


def test_child_with_an_environment_of_its_own_is_no_pass():
    script = """import subprocess, sys
subprocess.run([sys.argv[1], "clean"], check=True)
child = "import ctypes, sys, time; ctypes.CDLL(sys.argv[1]).leak_in_plugin(); time.sleep(0.5)"
subprocess.run([sys.executable, "-c", child, sys.argv[2]], env={"A": "b"}, check=True)"""
    programs = [*workload("hip_workload"), BUILD / "tests/libhip_plugin.so"]
    outcome = leaks(sys.executable, "-c", script, *programs)
    assert (outcome.status, "without the tracer" in outcome.err) == (3, True)


def test_child_with_an_environment_of_its_own_that_uses_no_gpu_changes_nothing():
    script = '"$1" clean && env -i /bin/sleep 0.2'
    assert leaks("sh", "-c", script, "sh", *workload("hip_workload")).status == 0


@pytest.mark.parametrize(("name", "status"), [("array-kept", 3), ("array-freed", 0)])
@pytest.mark.parametrize("api", ["cuda", "hip"])
def test_array_is_not_counted_but_must_be_freed(api, name, status):
    outcome = trace(api, name)
    assert (outcome.status, "arrays" in outcome.metric("gpu_allocated")["incomplete"]) == (
        status,
        1,
    )
