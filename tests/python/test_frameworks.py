"""What the GPU libraries do only with a GPU, on stand-ins. tests/stacks has the real ones."""

import shutil
import textwrap
from pathlib import Path

import pytest

from tests.support.nvidia import Nvidia
from tests.support.program import BUILD
from tests.support.python import CUDA, run_pytest, run_python, with_cuda

# Each stand-in has only calls that the real library has, so any other call fails.
LIBRARIES = {
    "torch": """
        def reset(device): state.peak = state.live
        module = space(version=space(hip=None),
            _C=space(_cuda_hasPrimaryContext=lambda device: device == state.device), cuda=space(
            is_initialized=lambda: state.started, device_count=lambda: 4, current_device=lambda: 0,
            get_allocator_backend=lambda: "native", memory_allocated=lambda device: state.live,
            max_memory_allocated=lambda device: state.peak, reset_peak_memory_stats=reset,
            synchronize=state.log.append, empty_cache=lambda: state.log.append("emptied"),
            current_stream=lambda device: space(cuda_stream=0)))""",
    "cupy": """
        class MemoryHook:
            def __enter__(self): state.hooks.append(self)
            def __exit__(self, *_): state.hooks.remove(self)
        pool = space(used_bytes=lambda: state.live,
            free_all_blocks=lambda: state.log.append("emptied"))
        module = space(is_available=lambda: True, get_default_memory_pool=lambda: pool, cuda=space(
            MemoryHook=MemoryHook, Device=lambda: space(synchronize=lambda: state.log.append(0)),
            runtime=space(is_hip=False), get_current_stream=lambda: space(ptr=0)))""",
    "rmm": """
        def push(): state.stack.append((state.live, state.peak)); state.live = state.peak = 0
        def pop():
            live, peak = state.stack.pop()
            state.live, state.peak = live + state.live, max(peak, live + state.peak)
        state.log += [0, "emptied"]  # It has no calls for either.
        module = space(is_initialized=lambda: True)
        sys.modules["rmm.statistics"] = space(enable_statistics=int,
            push_statistics=push, pop_statistics=pop,
            get_statistics=lambda: space(current_bytes=state.live, peak_bytes=state.peak))""",
}
JAX = """
    def stats(): return {"bytes_in_use": state.live, "peak_bytes_in_use": state.peak}
    device = space(memory_stats=stats)
    sys.modules["jax._src.xla_bridge"] = space(backends_are_initialized=lambda: True)
    sys.modules["jax"] = space(local_devices=lambda: [device], live_arrays=list)"""
START = """
        import sys
        from types import SimpleNamespace as space
        state = space(live=1000, peak=5000, log=[], hooks=[], stack=[], device=0, started=True)
        def allocate(size):
            state.live += size
            state.peak = max(state.peak, state.live)
            for hook in state.hooks: hook.malloc_postprocess(size=size)"""


def with_library(name, *code):
    parts = (START, LIBRARIES[name], f'\nsys.modules["{name}"] = module', *code)
    return CUDA + "".join(map(textwrap.dedent, parts))


def run_with(tmp_path, name, code):
    run_python(with_library(name, code), env=with_cuda(Nvidia(tmp_path)))


@pytest.mark.parametrize("name", LIBRARIES)
def test_library_that_is_already_imported_is_used(tmp_path, name):
    use = """
        make_context()
        with hiwater.measure() as outer:
            allocate(300), allocate(-300)
            with hiwater.measure() as inner: allocate(20)
        assert (outer.allocator_peak, inner.allocator_peak, outer.allocator_live) == (300, 20, 20)
        assert hiwater.check_leaks(lambda: allocate(7)).leaked == 7
        assert set(state.log) == {0, "emptied"}
        fill = lambda: cuda.cuMemsetD8Async(ctypes.c_uint64(0), 0, ctypes.c_size_t(10**7), None)
        assert abs(hiwater.benchmark(fill, warmup=1, iterations=9).gpu_time - 1e-3) < 1e-6"""
    run_with(tmp_path, name, use)


def test_only_the_device_with_a_context_is_waited_for(tmp_path):
    code = """
        state.device = 3
        with hiwater.measure(): pass
        assert state.log == [3, 3]"""
    run_with(tmp_path, "torch", code)


def test_library_that_the_work_starts_is_counted_and_timed(tmp_path):
    code = """
        def work():
            make_context(), allocate(64), state.log.append("call")
            state.started = True
            cuda.cuMemsetD8Async(ctypes.c_uint64(0), 0, ctypes.c_size_t(10**7), None)
        state.started, state.live, state.peak = False, 0, 0
        with hiwater.measure() as m: work()
        assert m.allocator_peak == 64
        state.started, state.log[:] = False, []
        assert abs(hiwater.benchmark(work, warmup=2, iterations=9).gpu_time - 1e-3) < 1e-6
        assert state.log.count("call") == 2 + 9 + 1  # The last is for memory.
        state.started, state.live = False, 0
        assert hiwater.check_leaks(work, settle=0).leaked == 64
        state.started = False
        assert "only launches" in repr(hiwater.benchmark(work, warmup=0, iterations=1))"""
    run_with(tmp_path, "torch", code)


def test_allocator_that_fails_gives_a_reason_and_no_pass(tmp_path):
    code = """
        make_context()
        statistics = sys.modules["rmm.statistics"]
        with hiwater.check_leaks() as check, hiwater.measure() as m:
            statistics.get_statistics = lambda: None  # As after rmm.reinitialize().
        assert m.allocator_peak is None and "was replaced" in m.why("allocator_peak")
        assert check.verdict == "unknown" """
    run_with(tmp_path, "rmm", code)


def test_pluggable_allocator_leaves_the_drivers_figures(tmp_path):
    code = """
        module.cuda.get_allocator_backend = lambda: "pluggable"
        del module.cuda.memory_allocated, module.cuda.reset_peak_memory_stats
        with hiwater.measure() as m: take(8)
        assert (m.allocator_peak, m.gpu_growth) == (None, 8 * MIB)
        assert hiwater.check_leaks(int).passed"""
    run_with(tmp_path, "torch", code)


def test_block_passes_what_only_the_driver_sees_once(tmp_path):
    code = """
        with hiwater.check_leaks(settle=0) as kernel: take(6)
        assert (kernel.verdict, kernel.retained) == ("retained", 6 * MIB)
        with hiwater.check_leaks(settle=0) as tensor: allocate(512)
        assert tensor.leaked == 512
        with hiwater.check_leaks(settle=0) as too_much: take(3000)
        assert too_much.leaked == 3000 * MIB
        assert hiwater.check_leaks(lambda: take(6), settle=0).leaked == 6 * MIB"""
    run_with(tmp_path, "torch", code)


def test_marker_passes_first_uses_in_any_order_and_fails_a_raw_leak(tmp_path):
    code = """
        import functools, pytest
        pytestmark = pytest.mark.hiwater_no_leaks(settle=0)
        once = functools.cache(take)
        def test_context(): make_context(), once(520)
        def test_kernel(): once(6)
        def test_fresh_fixtures(tmp_path): once(4), (tmp_path / "out").mkdir()
        @pytest.fixture
        def sizes(): return iter([2])
        def test_raw_leak(sizes): list(map(take, sizes))"""
    output = run_pytest(with_library("torch", code), env=with_cuda(Nvidia(tmp_path))).stdout
    assert "1 failed, 3 passed" in output
    assert "2.00 MiB leaked" in output


def test_jax_on_a_gpu_has_its_allocators_figures_and_a_word_on_its_preallocation():
    code = """
        with hiwater.measure() as low: allocate(300), allocate(-300)
        with hiwater.measure() as high: allocate(9000), allocate(-8000)
        assert "came earlier" in low.why("allocator_peak") and low.allocator_live == 0
        assert (high.allocator_peak, high.allocator_live) == (9000, 1000)
        assert "XLA_PYTHON_CLIENT_PREALLOCATE=false" in repr(high)"""
    run_python("import hiwater" + "".join(map(textwrap.dedent, (START, JAX, code))))


def test_wheels_own_hip_runtime_is_used_and_not_the_systems(tmp_path):
    shutil.copy(BUILD / "tests/hip/libamdhip64.so.5", "libamdhip64-1a2b.so")
    Path("libamdhip64.so.7").symlink_to(BUILD / "tests/cublas/libcublas.so.13")  # Of no use.
    code = """
        hip, module.version.hip = ctypes.CDLL("./libamdhip64-1a2b.so"), "6.4"
        fill = lambda: hip.hipMemsetD8Async(None, 0, ctypes.c_size_t(10**7), None)
        assert abs(hiwater.benchmark(fill, warmup=1, iterations=9).gpu_time - 1e-3) < 1e-6"""
    env = with_cuda(Nvidia(tmp_path))
    env["LD_LIBRARY_PATH"] += f":{tmp_path}"
    run_python(with_library("torch", code), env=env)


def test_power_cap_is_throttling_once_the_clock_has_fallen(tmp_path):
    code = """
        from tests.support.nvidia import Nvidia
        gpus = Nvidia(pathlib.Path.cwd(), changes={"0.throttle": 0x4})
        clocks = iter([1980, 1700, 1700, 1000, 1000, 1700, 1700, 1700])
        make_context()
        def work(): gpus.change({"0.core_mhz": next(clocks)})
        assert hiwater.benchmark(work, warmup=1, iterations=6).data["sampling"]["throttled"] == 2"""
    run_with(tmp_path, "torch", code)
