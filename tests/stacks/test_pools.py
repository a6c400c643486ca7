"""`hiwater why` inside the real pools of PyTorch, CuPy and RMM, over the simulated driver."""

import site
from pathlib import Path

import pytest

from tests.support.program import BUILD, MIB, ROOT, run
from tests.support.python import CUDA, with_simulated_cupti, with_watched_cuda
from tests.support.why import of_script, phases_of, why

PACKAGES = Path(site.getsitepackages()[0])
OLDER = ROOT / ".venv-stacks/older"
HEADERS = next((ROOT / ".venv").glob("lib/*/site-packages/nvidia/cu13/include"))
RUNTIME = BUILD / "tests/cudart_preload/libcudart_preload.so.1"
TORCH = "import torch\nbyte, kept = {'dtype': torch.uint8, 'device': 'cuda'}, []\n"


@pytest.fixture
def env(tmp_path):
    env = with_watched_cuda(tmp_path) | with_simulated_cupti(tmp_path)
    return env | {"LD_PRELOAD": str(RUNTIME), "PYTHONPATH": f"{BUILD}/python:{ROOT}"}


def traced(code, env):
    return of_script(CUDA + "cuda.cuInit(0)\n" + code, env=env)


@pytest.mark.parametrize("api", ["traced", "not traced"])
@pytest.mark.parametrize("home", [PACKAGES, OLDER], ids=["newest", "2.10"])
def test_allocator_of_each_release_by_line_and_fragmented(env, home, api):
    source, libraries = Path(__file__).with_name("torch_allocator.cpp"), home / "torch/lib"
    runtime = next(home.glob("nvidia/*/lib/libcudart.so.*")).parent
    flags = ["-std=c++20", "-g", f"-I{home}/torch/include", f"-I{HEADERS}", f"-L{libraries}"]
    run("c++", *flags, source, "-lc10", "-lc10_cuda", "-Wl,--allow-shlib-undefined")
    env["LD_LIBRARY_PATH"] += f":{libraries}:{runtime}"
    if api == "not traced":
        env["CUPTI_SIMULATION_TAKEN"] = "1"

    profile = why("./a.out", source=source, env=env)
    assert profile.outcome.status == 137
    assert profile.mebibytes(profile.why["gpu"]) == {"weights": 100, "large": 9000}
    assert profile.value("allocator_peak") == 9100 * MIB
    failure = profile.why["out_of_memory"]
    assert (failure["outcome"], failure["cause"]) == ("failed", "fragmented")
    assert profile.mebibytes([failure]) == {"refused": 12000}
    assert profile.mebibytes(failure["held"]) == {"weights": 100, "pin": 2, "pool_free": 8998}
    assert profile.mebibytes(failure["pinned"]) == {"pin": 8998}
    assert "expandable_segments:True" in profile.outcome.err


def test_tensors_are_exact_by_line_phase_and_device(env):
    code = """import threading
take(64)  # An allocation of the program's own.
on_cpu = torch.ones(50 * MIB, dtype=torch.uint8)  # @cpu
weights = torch.empty(100 * MIB, **byte)  # @weights
other = torch.empty(30 * MIB, dtype=torch.uint8, device="cuda:1")  # @other
def in_thread(): kept.append(torch.empty(1000, **byte))  # @thread
(thread := threading.Thread(target=in_thread)).start(), thread.join()
host = [torch.profiler.ProfilerActivity.CPU]
with torch.profiler.profile(activities=host, profile_memory=True) as p:
    torch.empty(MIB, **byte)
assert any(event.device_memory_usage == MIB for event in p.events())
for step in range(30):
    with torch.cuda.nvtx.range(f"step {step}"):
        kept.append(torch.empty(4, **byte))  # @loss
        torch.empty(200 * MIB, **byte)  # @activations
with hiwater.phase("polled"): pass
print(sum(map(torch.cuda.max_memory_allocated, (0, 1))))
print(sum(map(torch.cuda.memory_reserved, (0, 1))))
"""
    profile = traced(TORCH + code, env)
    assert profile.outcome.status == 0, profile.outcome.err
    live, reserved = map(int, profile.outcome.out.split())
    assert profile.value("allocator_peak") == live + 64 * MIB
    assert profile.by_mark(profile.why["gpu"]) == {
        "weights": 100 * MIB,
        "other": 30 * MIB,
        "thread": 1024,
        "loss": 30 * 512,
        "activations": 200 * MIB,
        "traced": 64 * MIB,
        "pool_free": reserved - live,
    }
    assert sum(row["bytes"] for row in profile.why["gpu"]) == profile.value("gpu_peak")
    assert [row["label"] for row in profile.rows_at("other", profile.why["gpu"])] == ["gpu:1"]
    assert profile.at("cpu") == pytest.approx(50, abs=2)
    assert profile.growing_on_gpu() == {"loss"}
    assert phases_of(profile.result)["step"].allocator_growth == 200 + 512 / MIB


def test_backward_pass_is_named(env):
    code = """
weights = torch.empty(MIB, device="cuda", requires_grad=True)
weights.backward(gradient := torch.empty(MIB, device="cuda"))
"""
    profile = traced(TORCH + code, env)
    (row,) = (r for r in profile.why["gpu"] if r["stack"] and not r["stack"][r["site"]]["file"])
    assert (row["bytes"], row["stack"][-1]["function"]) == (4 * MIB, "the backward pass")
    assert "the backward pass  AccumulateGrad" in profile.outcome.err


@pytest.mark.parametrize(
    ("code", "outcome", "cause", "advice"),
    [
        ("while True: kept.append(torch.empty(500 * MIB, **byte))", "failed", "full", "growing"),
        ("for _ in 1, 2: kept.append(torch.empty(9000 * MIB, **byte))", "failed", "full", "batch"),
        ("take(12000), torch.empty(9000 * MIB, **byte)", "failed", "full", "was full"),
        (
            "torch.cuda.set_per_process_memory_fraction(0.1)\n"
            "try: torch.empty(9000 * MIB, **byte)\nexcept torch.OutOfMemoryError: pass",
            "survived",
            "capped",
            "limit of its own",
        ),
    ],
    ids=["leak", "batch", "crowded", "capped"],
)
def test_remedy_fits_the_failure(env, code, outcome, cause, advice):
    profile = traced(TORCH + code, env)
    failure = profile.why["out_of_memory"]
    assert (failure["outcome"], failure["cause"]) == (outcome, cause)
    assert ("OutOfMemoryError" in profile.outcome.err) == (outcome == "failed")
    assert advice in " ".join(profile.outcome.err.partition("A request for")[2].split())


def test_retry_inside_the_pool_is_no_failure(env):
    code = "torch.empty(9000 * MIB, **byte)\ntorch.empty(10_000 * MIB, **byte)"
    assert "out_of_memory" not in traced(TORCH + code, env).why


# CuPy's runtime is linked into it, so four of its C functions are replaced instead.
CUPY = """
import threading
from cupy_backends.cuda.api import runtime
api, replacements = ctypes.pythonapi, []
api.PyCapsule_SetPointer.argtypes = [ctypes.py_object, ctypes.c_void_p]
def replace(name, function, *types):
    replacements.append(ctypes.PYFUNCTYPE(*types)(function))
    api.PyCapsule_SetPointer(runtime.__pyx_capi__[name], replacements[-1])
replace("getDevice", lambda _: 0, ctypes.c_int, ctypes.c_int)
replace("getDeviceCount", lambda _: 1, ctypes.c_int, ctypes.c_int)
replace("malloc", lambda size, _: take(size // MIB).value, *[ctypes.c_size_t] * 2, ctypes.c_int)
replace("free", lambda *_: None, ctypes.py_object, ctypes.c_size_t, ctypes.c_int)
import cupy
pool = cupy.get_default_memory_pool()
first = cupy.empty(40 * MIB, "uint8")  # @first
cupy.empty(30 * MIB, "uint8")
def in_thread(): cupy.empty(10 * MIB, "uint8"), cupy.empty(25 * MIB, "uint8")  # @thread
(thread := threading.Thread(target=in_thread)).start(), thread.join()
print(pool.total_bytes())
pool.set_limit(100 * MIB)
cupy.empty(200 * MIB, "uint8")  # @refused
"""


def test_cupys_pool_in_any_thread(env):
    profile = traced(CUPY, env)
    assert profile.outcome.out == f"{95 * MIB}\n", profile.outcome.err
    assert profile.mebibytes(profile.why["gpu"]) == {"first": 40, "thread": 35, "pool_free": 20}
    assert profile.mebibytes([profile.why["out_of_memory"]]) == {"refused": 200}


def test_cupys_memory_outside_its_pool_counts(env):
    code = CUPY.partition("cupy.empty(30")[0] + "unpooled = cupy.cuda.Memory(4000 * MIB)"
    assert traced(code, env).value("allocator_peak") == 4040 * MIB


def test_cupy_in_a_thread_from_before_its_import_is_counted_and_marked(env):
    early = """import concurrent.futures
threads = concurrent.futures.ThreadPoolExecutor(1)
threads.submit(int).result()
"""
    code = (
        CUPY.partition("cupy.empty(30")[0]
        + 'threads.submit(cupy.empty, 4000 * MIB, "uint8").result()'
    )
    peak = traced(early + code, env).result["metrics"]["allocator_peak"]
    assert peak["value"] == 4040 * MIB and "before CuPy was imported" in peak["incomplete"]


RMM = """
#include <rmm/mr/detail/pool_memory_resource_impl.hpp>
#include <cassert>
#include <cuda.h>
using Pool = rmm::mr::detail::pool_memory_resource_impl;
int main() {
  alignas(Pool) char room[sizeof(Pool)]{};  // free_block reads a set in it, which is then empty.
  Pool& pool = *reinterpret_cast<Pool*>(room);
  CUdeviceptr device = 0;
  cuInit(0), cuMemAlloc(&device, 9 << 20);
  pool.allocate_from_block({room, 90 << 20, true}, 50 << 20);  // As a pool of pinned host memory.
  auto [first, rest] = pool.allocate_from_block({(char*)device, 9 << 20, true}, 5 << 20);  // @first
  auto [second, last] = pool.allocate_from_block(rest, 4 << 20);  // @second
  cuMemAlloc(&device, 1 << 20);  // @plain
  assert(pool.free_block(second.pointer(), 4 << 20).size() == 4 << 20);
  pool.allocate_from_block(second, 1 << 20);
}
"""


def test_rmms_blocks_count_only_in_device_memory(env):
    """RMM has its runtime linked in, so no pool can be made. These two calls use none of it."""
    Path("blocks.cpp").write_text(RMM)
    home = PACKAGES / "librmm"
    folders = [
        home / "include",
        home / "include/rapids",
        PACKAGES / "rapids_logger/include",
        HEADERS,
    ]
    flags = ["-std=c++20", "-g", "-fno-access-control", *(f"-I{folder}" for folder in folders)]
    run(
        "c++",
        *flags,
        "blocks.cpp",
        home / "lib64/librmm.so",
        BUILD / "tests/cuda/libcuda.so.1",
        "-Wl,--allow-shlib-undefined",
    )
    env["LD_LIBRARY_PATH"] += f":{home}/lib64:{PACKAGES}/rapids_logger/lib64"
    profile = why("./a.out", source="blocks.cpp", env=env)
    assert profile.outcome.status == 0, profile.outcome.err
    assert profile.mebibytes(profile.why["gpu"]) == {"first": 5, "second": 4, "plain": 1}

    (binding,) = PACKAGES.glob("rmm/pylibrmm/memory_resource/_memory_resource.*so")
    imported = run("nm", "--dynamic", "--undefined-only", "--demangle", binding)
    assert "pool_memory_resource_impl::allocate_from_block" in imported
    assert "pool_memory_resource_impl::free_block" in imported


WORKERS = """import multiprocessing, time
forks = multiprocessing.get_context("fork")
def start(work, *arguments):
    ready = forks.Event()
    (worker := forks.Process(target=work, args=[ready, *arguments], daemon=True)).start()
    ready.wait()
    return worker
"""


def with_workers(code, env):
    """The driver starts in each of them, after the fork."""
    return of_script(CUDA + WORKERS + code, env=env)


def test_workers_that_each_see_one_gpu_are_kept_apart(env):
    code = """
def work(ready, gpu, size):
    os.environ["CUDA_VISIBLE_DEVICES"] = gpu
    cuda.cuInit(0)
    import torch
    held = torch.empty(size * MIB, dtype=torch.uint8, device="cuda")
    ready.set(), time.sleep(60)
start(work, "2", 20), start(work, "3", 30)
"""
    rows = with_workers(code, env).why["gpu"]
    blocks = {row["label"]: row["bytes"] for row in rows if row["kind"] == "block"}
    assert blocks == {"gpu:2": 20 * MIB, "gpu:3": 30 * MIB}


def test_another_processs_cache_is_no_fragmentation_and_goes_with_it(env):
    code = """
def tensor(size):
    cuda.cuInit(0)
    import torch
    return torch.empty(size * MIB, dtype=torch.uint8, device="cuda")
def cache(ready):
    held = tensor(500), tensor(8000) is None
    ready.set(), time.sleep(60)
worker, held = start(cache), tensor(14_000)
try: tensor(4000)
except RuntimeError: del held
worker.kill(), worker.join()
with hiwater.phase("first"): time.sleep(0.3)
with hiwater.phase("later"): tensor(2)
"""
    profile = with_workers(code, env)
    assert profile.why["out_of_memory"]["cause"] == "full"
    assert phases_of(profile.result)["later"].allocator_peak == 2


def test_cache_that_was_emptied_is_not_counted_beside_another_devices(env):
    code = """
torch.empty(800 * MIB, **byte)
torch.cuda.empty_cache()
held = torch.empty(900 * MIB, dtype=torch.uint8, device="cuda:1")  # @held
with hiwater.phase("polled"): pass
"""
    profile = traced(TORCH + code, env)
    assert profile.mebibytes(profile.why["gpu"]) == {"held": 900}
