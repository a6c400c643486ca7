"""pyopencl on PoCL, and the simulated CUDA driver. tests/stacks has the other pools."""

import sys
from pathlib import Path

import pytest

from tests.support.program import BUILD, MIB, ROOT, hiwater, run
from tests.support.python import CUDA, with_watched_cuda
from tests.support.why import of_script, phases_of

OPENCL = """
import time, pyopencl as cl, pyopencl.tools
context, MIB = cl.create_some_context(False), 1 << 20
queue = cl.CommandQueue(context)
pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))
READ_WRITE, kept = cl.mem_flags.READ_WRITE, []
"""
PACKAGE = {"PYTHONPATH": f"{BUILD / 'python'}:{ROOT}"}


@pytest.fixture
def on_cuda(tmp_path):
    cupti = {"HIWATER_CUPTI": str(BUILD / "tests/cupti/libcupti.so.13")}
    return with_watched_cuda(tmp_path) | cupti | PACKAGE


def test_split_of_a_pool_and_plain_buffers_adds_up():
    code = """import hiwater
plain = cl.Buffer(context, READ_WRITE, 10 * MIB)  # @plain
pool(20 * MIB), pool.allocate(3 * MIB).release()
with hiwater.phase("work"):
    first = pool(50 * MIB)  # @first
    pool(20 * MIB)  # @reused
with hiwater.phase("later"): pool(7 * MIB)
print(pool.managed_bytes)
"""
    profile = of_script(OPENCL + code, env=PACKAGE, flags=["--trace"])
    split = profile.mebibytes(profile.why["gpu"])
    assert split.keys() == {"plain", "first", "reused", "pool_free", "other_time"}
    assert (split["plain"], split["first"], split["reused"]) == (10, 50, 20)
    assert sum(split.values()) * MIB == profile.value("gpu_allocated")
    assert profile.value("gpu_allocated") == 10 * MIB + int(profile.outcome.out)
    assert profile.value("allocator_peak") == 80 * MIB
    assert {row.get("label") for row in profile.why["gpu"][:-1]} == {"opencl:0"}
    phases = phases_of(profile.result)
    assert [(p.allocator_peak, p.allocator_growth) for p in phases.values()] == [(80, 70), (67, 7)]
    assert profile.result["phase_timeline"]["gpu_peak"] == "work"


PILING = """
cache = {}
weights = [cl.Buffer(context, READ_WRITE, MIB) for _ in range(20)]
for step in range(100):
    activations = [pool(MIB) for _ in range(5)]
    cache[step % 30] = cl.Buffer(context, READ_WRITE, 4096)
    kept.append(pool(512))  # @pooled
    kept.append(cl.Buffer(context, READ_WRITE, MIB))  # @plain
"""


def test_what_piles_up_is_growing_though_it_is_freed_at_exit():
    profile = of_script(OPENCL + PILING)
    assert profile.growing_on_gpu() == {"pooled", "plain"}
    assert "still growing" in profile.outcome.err.partition("At the GPU's peak")[2]


def test_cache_that_is_full_and_allocates_no_more_is_not_growing():
    code = "for _ in range(50): kept.append(pool(MIB))\ntime.sleep(3)"
    assert of_script(OPENCL + code).growing_on_gpu() == set()


def test_what_was_freed_long_before_the_end_is_not_growing():
    code = "layers = [pool(MIB) for _ in range(12)]\ndel layers\ntime.sleep(3.5)"
    assert of_script(OPENCL + code).growing_on_gpu() == set()


def test_an_idle_end_does_not_hide_growth_and_later_work_ends_it():
    leak = "for _ in range(50): kept.append(pool(MIB)), time.sleep(0.02)  # @leak\n"
    assert of_script(OPENCL + leak + "time.sleep(2.5)").growing_on_gpu() == {"leak"}
    work = "end = time.process_time() + 2.5\nwhile time.process_time() < end: pass"
    assert of_script(OPENCL + leak + work).growing_on_gpu() == set()


def test_growth_fails_on_the_gpu_where_it_would_on_the_host():
    profile = of_script(
        OPENCL + PILING + "    time.sleep(0.01)", operation="leaks", flags=["--host"]
    )
    assert "of GPU memory piled up" in profile.outcome.err and profile.outcome.status == 1


def test_scratch_from_the_same_line_is_not_piled_up():
    loop = "for _ in range(60): kept.append([pool(size) for size in (64 * MIB, 1024)][1])"
    outcome = hiwater(
        "leaks", "--json=-", "--fail-on-growth", "--", sys.executable, "-c", OPENCL + loop
    )
    assert outcome.value("gpu_piled_up") == pytest.approx(60 * 1024, rel=0.1)


def test_leaks_names_them_and_fails_on_request():
    Path("job.py").write_text(OPENCL + PILING)

    def leaks(*flags):
        return hiwater("leaks", "--json=-", *flags, "--", sys.executable, "job.py")

    named = leaks()
    assert named.status == 0 and "kept.append(pool(512))" in named.err
    failed = leaks("--fail-on-growth")
    assert (failed.status, failed.value("gpu_piled_up")) == (1, 100 * (MIB + 512))
    Path("mine.txt").write_text("job.py:14")
    assert leaks("--fail-on-growth", "--suppressions=mine.txt", "--tolerance=50KiB").status == 0
    assert hiwater("leaks", "--fail-on-growth", "--", "true").status == 3


def test_limit_on_allocator_peak_traces_by_itself():
    command = [sys.executable, "-c", OPENCL + "pool(5 * MIB)"]
    limits = [f"--limit=allocator_peak={5 * MIB - less}" for less in (0, 1)]
    assert [hiwater("run", limit, "--", *command).status for limit in limits] == [0, 1]


@pytest.mark.parametrize("request_", ["pool(1 << 46)", "cl.Buffer(context, READ_WRITE, 1 << 46)"])
def test_buffer_that_the_driver_refuses(request_):
    profile = of_script(OPENCL + f"held = pool(MIB)  # @held\n{request_}  # @refused")
    failure = profile.why["out_of_memory"]
    assert (failure["memory"], failure["outcome"], failure["cause"]) == (
        "gpu",
        "failed",
        "too_large",
    )
    assert profile.mebibytes([failure]).keys() == {"refused"}
    assert profile.mebibytes(failure["held"])["held"] == 1


@pytest.mark.parametrize(("pause", "outcome"), [(0, "failed"), (2.1, "survived")])
def test_full_device_with_no_pool(on_cuda, pause, outcome):
    code = f"""import time
size, block = ctypes.c_size_t, ctypes.byref(ctypes.c_uint64())
cuda.cuInit(0)
cuda.cuMemAlloc_v2(block, size(10_000 * MIB))  # @held
cuda.cuMemAlloc_v2(block, size(9_000 * MIB))  # @refused
time.sleep({pause})
cuda.cuMemAlloc_v2(block, size(MIB))  # @last
with hiwater.phase("polled"): os.abort()
"""
    profile = of_script(CUDA + code, env=on_cuda)
    failure = profile.why["out_of_memory"]
    assert (failure["outcome"], failure["cause"]) == (outcome, "full")
    assert profile.mebibytes([failure, *failure["held"]]) == {"refused": 9000, "held": 10_000}
    assert profile.mebibytes(profile.why["gpu"]) == {"held": 10_000, "last": 1}
    assert ("and the program went on" in profile.outcome.err) == (outcome == "survived")


def test_what_only_the_driver_sees_is_a_row_and_is_said(on_cuda):
    code = "take(300)\nwith hiwater.phase('polled'): pass"
    profile = of_script(CUDA + code, env=on_cuda)
    assert profile.mebibytes(profile.why["gpu"]) == {"untraced": 300}
    assert "no allocator reported" in profile.outcome.err
    assert "allocator_peak" not in profile.result["metrics"]


@pytest.mark.parametrize(
    ("library", "advice"),
    [("libc10_cuda.so", "PyTorch's allocator reported no"), ("xla_cuda_plugin.so", "=platform")],
)
def test_silent_pool_is_shown_as_the_driver_sees_it(on_cuda, library, advice):
    source = "int cuMemAlloc_v2(void*, long); void grow() { long at; cuMemAlloc_v2(&at, 1 << 25); }"
    Path("pool.c").write_text(source)
    run("cc", "-shared", "-fPIC", "pool.c", BUILD / "tests/cuda/libcuda.so.1", "-o", library)
    code = f"cuda.cuInit(0)\nctypes.CDLL('./{library}').grow()  # @pool"
    profile = of_script(CUDA + code, env=on_cuda)
    assert profile.mebibytes(profile.why["gpu"]) == {"pool": 32}
    assert profile.value("allocator_peak") is None and advice in profile.outcome.err


@pytest.mark.parametrize(("failing", "explained", "reason"), [(9, 2, "peaked"), (1, 1, "failed")])
def test_job_adds_up_the_ranks_and_says_whose_phases_it_shows(failing, explained, reason):
    code = f"""import os
rank = int(os.environ["RANK"])
held = pool((rank + 1) * MIB)
raise SystemExit(rank >= {failing})"""
    for rank in range(3):
        job = {"RANK": str(rank), "WORLD_SIZE": "3"}
        hiwater("why", "--job=job", "--", sys.executable, "-c", OPENCL + code, env=job)
    result = hiwater("show", "--json=-", "job").result
    assert result["explained_rank"] == explained
    assert result["metrics"]["rank_allocator_peak"]["value"] == 3 * MIB
    assert result["why"]["gpu"][0]["by_rank"] == [MIB, 2 * MIB, 3 * MIB]
    assert f"of rank {explained}, which {reason}" in hiwater("show", "job").out


def test_library_is_still_found_by_its_callers_own_path():
    Path("private").mkdir()
    Path("one.c").write_text("int one;")
    Path("main.c").write_text('#include <dlfcn.h>\nint main() { return !dlopen("libone.so", 2); }')
    run("cc", "-shared", "one.c", "-o", "private/libone.so")
    run("cc", "main.c", "-ldl", "-Wl,--enable-new-dtags,-rpath,$ORIGIN/private", "-o", "main")
    assert hiwater("why", "--", "./main").status == 0


def test_the_tracers_own_table_is_not_charged_to_the_line_that_allocates():
    Path("many.py").write_text("""if True:
        import ctypes
        opencl, pointer = ctypes.CDLL("libOpenCL.so.1"), ctypes.c_void_p
        opencl.clCreateContextFromType.restype = pointer
        context = pointer(opencl.clCreateContextFromType(None, 0xFFFFFFFF, None, None, None))
        for _ in range(200_000):
            opencl.clCreateBuffer(context, 1, 64, None, None)""")
    rows = hiwater("why", "--json=-", sys.executable, "many.py").result["why"]["host"]

    def bytes_of_the_loop(in_pocl):
        return sum(
            row["bytes"]
            for row in rows
            if any(
                frame["line"] == 7 and frame["file"].endswith("many.py") for frame in row["stack"]
            )
            and any("libpocl" in frame.get("module", "") for frame in row["stack"]) == in_pocl
        )

    assert bytes_of_the_loop(in_pocl=True) > 30 * MIB
    assert bytes_of_the_loop(in_pocl=False) < 10 * MIB
