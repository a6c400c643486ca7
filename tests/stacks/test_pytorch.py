"""PyTorch's real CUDA allocator, over the simulated runtime. No kernel can run."""

import sys
import textwrap
from pathlib import Path

import pytest

from tests.support.nvidia import Nvidia
from tests.support.program import BUILD, MIB, measure, run
from tests.support.python import CUDA, run_pytest, run_python, with_cuda, with_simulated_cupti
from tests.support.tracing import leaks

TORCH = (
    CUDA
    + """
import torch
kept = []
def tensor(size, device=0): return torch.empty(size, dtype=torch.uint8, device=f"cuda:{device}")
def fill(): cuda.cuMemsetD8Async(ctypes.c_uint64(0), 0, ctypes.c_size_t(10**7), None)
def contexts(): return list(filter(torch._C._cuda_hasPrimaryContext, range(4)))
"""
)


@pytest.fixture
def env(tmp_path):
    runtime = BUILD / "tests/cudart_preload/libcudart_preload.so.1"
    return with_cuda(Nvidia(tmp_path, 4)) | {"LD_PRELOAD": str(runtime)}


def with_torch(code):
    return TORCH + textwrap.dedent(code)


def test_figures_are_of_tensors_and_not_of_the_pool(env):
    code = """
        kept.append(tensor(1024))
        with hiwater.measure() as outer:
            tensor(3 * MIB)
            with hiwater.measure() as inner: kept.append(tensor(100))
        assert (outer.allocator_peak, outer.gpu_growth) == (3 * MIB, 20 * MIB)
        assert (inner.allocator_peak, outer.allocator_live) == (512, 512)
        assert hiwater.check_leaks(lambda: tensor(30 * MIB)).verdict == "clean"
        assert hiwater.check_leaks(lambda: kept.append(tensor(7)), settle=0).leaked == 512
        assert abs(hiwater.benchmark(fill, warmup=1, iterations=9).gpu_time - 1e-3) < 1e-6"""
    run_python(with_torch(code), env=env)


def test_no_other_device_is_given_a_context(env):
    code = """
        with hiwater.check_leaks(), hiwater.measure() as m: tensor(MIB, device=3)
        assert (m.allocator_peak, contexts()) == (MIB, [3])"""
    run_python(with_torch(code), env=env)


@pytest.mark.parametrize(
    "use",
    [
        "with hiwater.measure() as m: work()\nassert m.allocator_peak == 512",
        "assert abs(hiwater.benchmark(work, warmup=2, iterations=9).gpu_time - 1e-3) < 1e-6\n"
        "assert len(kept) == 2 + 9 + 1  # The last is for memory.",
        "assert hiwater.check_leaks(work, settle=0).leaked == 512",
        "assert 'only launches' in repr(hiwater.benchmark(work, warmup=0, iterations=1))",
    ],
    ids=["measure", "benchmark", "check_leaks", "no warm-up"],
)
def test_work_may_be_what_starts_it(env, use):
    run_python(f"{TORCH}def work(): kept.append(tensor(64)), fill()\n{use}", env=env)


def test_pluggable_allocator_leaves_the_drivers_figures(env):
    Path("plain.c").write_text("""
        int cudaMalloc(void**, long), cudaFree(void*);
        void* take(long size) { void* block; cudaMalloc(&block, size); return block; }
        void give(void* block) { cudaFree(block); }""")
    run("cc", "-shared", "-fPIC", "plain.c", "-o", "plain.so")
    code = """
        plain = torch.cuda.memory.CUDAPluggableAllocator("./plain.so", "take", "give")
        torch.cuda.memory.change_current_allocator(plain)
        with hiwater.measure() as m: kept.append(tensor(8 * MIB))
        assert (m.allocator_peak, m.gpu_growth) == (None, 8 * MIB)
        assert hiwater.check_leaks(int).passed"""
    run_python(with_torch(code), env=env)


def test_block_cannot_tell_of_what_only_the_driver_sees_once(env):
    code = """
        kept.append(tensor(1))
        with hiwater.check_leaks(settle=0) as kernel: take(6)
        assert (kernel.verdict, kernel.retained) == ("unknown", 6 * MIB)
        with hiwater.check_leaks(settle=0) as in_pool: kept.append(tensor(512))
        assert in_pool.leaked == 512
        with hiwater.check_leaks(settle=0) as too_much: take(3000)
        assert too_much.leaked == 3000 * MIB
        assert hiwater.check_leaks(lambda: take(6), settle=0).leaked == 6 * MIB"""
    run_python(with_torch(code), env=env)


def test_marker_passes_first_uses_in_any_order_and_fails_a_raw_leak(env):
    code = """
        import functools, pytest
        pytestmark = pytest.mark.hiwater_no_leaks(settle=0)
        once = functools.cache(take)
        def test_context(): tensor(MIB), once(520)
        def test_kernel(): once(6)
        def test_fresh_fixtures(tmp_path): once(4), (tmp_path / "out").mkdir()
        @pytest.fixture
        def sizes(): return iter([2])
        def test_raw_leak(sizes): list(map(take, sizes))"""
    output = run_pytest(with_torch(code), env=env).stdout
    assert "1 failed, 3 passed" in output
    assert "2.00 MiB leaked" in output


def test_graph_is_spoilt_neither_as_it_is_captured_nor_afterwards(env):
    code = """
        kept.append(tensor(1))
        stream = torch.cuda.Stream()
        with torch.cuda.stream(stream):
            cuda.cuStreamBeginCapture_v2(ctypes.c_void_p(stream.cuda_stream), 0)
            assert cuda.cuCtxSynchronize() != 0
            with hiwater.check_leaks() as check, hiwater.measure() as m: pass
            cuda.cuStreamEndCapture(ctypes.c_void_p(stream.cuda_stream), None)
        assert check.verdict == "unknown" and "being captured" in repr(m)

        cleared = []
        torch._C._cuda_clearCublasWorkspaces()
        torch._C._cuda_clearCublasWorkspaces = lambda: cleared.append(True)
        graph = torch.cuda.CUDAGraph()
        assert hiwater.check_leaks(int).passed and not cleared
        del graph
        assert hiwater.check_leaks(int).passed and cleared"""
    run_python(with_torch(code), env=env)


def test_tracer_retains_the_real_pool_and_finds_a_leak_beside_it(env):
    env |= with_simulated_cupti(Path.cwd())
    start = "import ctypes; ctypes.CDLL('libcuda.so.1').cuInit(0)"
    Path("job.py").write_text(start + with_torch("kept.append(tensor(3 * MIB))\ntake(5)"))
    env["PYTHONPATH"] += f":{BUILD}/python"
    result = leaks(sys.executable, "job.py", env=env).result
    (pool,) = result["retained"]
    assert (pool["bytes"], pool["reason"]) == (20 * MIB, "PyTorch's caching allocator")
    assert [group["bytes"] for group in result["leaks"]] == [5 * MIB]


LOADER = """
import os, pathlib, time, torch
class Rows(torch.utils.data.Dataset):
    rows = [str(i) * 20 for i in range(10**6)]
    def __len__(self): return 640
    def __getitem__(self, i): return torch.full((3, 64, 64), sum(map(len, self.rows[i::160])))
loader = torch.utils.data.DataLoader(Rows(), 16, num_workers=2, persistent_workers=True)
for batch in loader: time.sleep(0.02)
time.sleep(1)
def size(pid, key):
    text = pathlib.Path(f"/proc/{pid}/smaps_rollup").read_text()
    return int(text.split(key)[1].split()[0]) << 10
me = os.getpid()
family = [me, *pathlib.Path(f"/proc/{me}/task/{me}/children").read_text().split()]
files = size(me, "Rss:") - size(me, "Anonymous:")
pathlib.Path("truth").write_text(str(files + sum(size(pid, "Pss_Anon:") for pid in family)))
os._exit(0)
"""


def test_data_loader_whose_workers_copy_is_right_and_unmarked():
    peak = measure(sys.executable, "-c", LOADER).metric("host_peak")
    assert "incomplete" not in peak, peak["incomplete"]
    assert peak["value"] == pytest.approx(int(Path("truth").read_text()), rel=0.03)


def test_pytorchs_own_peak_is_as_it_would_be_without_us(env):
    code = """
        tensor(50 * MIB)
        with hiwater.measure() as m:
            tensor(3 * MIB)
            assert torch.cuda.max_memory_allocated() == 50 * MIB
        assert m.allocator_peak == 3 * MIB
        assert torch.accelerator.max_memory_allocated() == 50 * MIB
        with hiwater.measure() as m:
            tensor(4 * MIB)
            torch.cuda.reset_peak_memory_stats()
        assert (m.allocator_peak, torch.cuda.max_memory_allocated()) == (4 * MIB, 0)"""
    run_python(with_torch(code), env=env)
