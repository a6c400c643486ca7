"""What belongs to a pool and what does not, on the simulated CUDA driver."""

import shutil
from pathlib import Path

import pytest

from tests.support.program import BUILD, MIB, ROOT, hiwater, run
from tests.support.python import CUDA, with_watched_cuda
from tests.support.why import of_script, why

CUPTI = BUILD / "tests/cupti/libcupti.so.13"

# PyTorch's allocator is known by its library's name, and reports each block through this function.
POOL_SOURCE = """#include <stddef.h>
typedef unsigned long Address;
int cuMemAlloc_v2(Address*, size_t), cuMemCreate(Address*, size_t, void*, long);
int cuMemMap(Address, size_t, size_t, Address, long);
void report(Address, long, size_t, long, short)
    asm("_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE");
void refuse(long, size_t, long, short) asm("_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE");
static long reserved;
Address segment(long mib) {
  Address at;
  cuMemAlloc_v2(&at, mib << 20);
  return reserved += mib << 20, at;
}
Address mapped_segment(Address at, long mib) {
  Address handle;
  cuMemCreate(&handle, mib << 20, 0, 0), cuMemMap(at, mib << 20, 0, handle, 0);
  return reserved += mib << 20, handle;
}
void block(Address at, long mib) { report(at, mib * (1 << 20), 0, reserved, 1); }
void fail(long mib) { refuse(mib << 20, 0, reserved, 1); }
"""
POOL = """
cuda.cuInit(0)
pool, u64 = ctypes.CDLL("./libc10_cuda.so"), ctypes.c_uint64
pool.segment.restype = pool.mapped_segment.restype = u64
pool.block.argtypes = pool.mapped_segment.argtypes = [u64, ctypes.c_long]
"""


@pytest.fixture
def env(tmp_path):
    Path("pool.c").write_text(POOL_SOURCE)
    run("cc", "-shared", "-fPIC", "pool.c", BUILD / "tests/cuda/libcuda.so.1", "-olibc10_cuda.so")
    paths = {"HIWATER_CUPTI": str(CUPTI), "PYTHONPATH": f"{BUILD / 'python'}:{ROOT}"}
    return with_watched_cuda(tmp_path) | paths


def test_allocations_outside_a_pool_count_beside_its_blocks(env):
    code = "pool.block(pool.segment(2000), 1000)  # @tensor\ntake(8000)"
    profile = of_script(CUDA + POOL + code, env=env, flags=["--limit=allocator_peak=2GiB"])
    assert (profile.value("allocator_peak"), profile.outcome.status) == (9000 * MIB, 1)


SLEEP = """
address, size = 0x500000000000, u64(3000 * MIB)
handle = pool.mapped_segment(address, 3000)
pool.block(address, 3000)  # @weights
cuda.cuMemUnmap(u64(address), size), cuda.cuMemRelease(u64(handle))
free(take(4000))
handle = u64()
cuda.cuMemCreate(ctypes.byref(handle), size, None, u64(0))
cuda.cuMemMap(u64(address), size, u64(0), handle, u64(0))
pool.block(pool.segment(2000), 2000)  # @cache
"""


def test_a_block_holds_nothing_while_it_is_unmapped(env):
    profile = of_script(CUDA + POOL + SLEEP, env=env)
    assert profile.value("allocator_peak") == 5000 * MIB
    live = profile.mebibytes(row for row in profile.why["gpu"] if row["stack"])
    assert live == {"weights": 3000, "cache": 2000}


def test_an_empty_segment_that_outlives_a_failure_is_a_private_pool(env):
    code = "at = pool.segment(9000)\npool.block(at, 9000), pool.block(at, -9000), pool.fail(8000)"
    profile = of_script(CUDA + POOL + code, env=env)
    assert profile.why["out_of_memory"]["cause"] == "private_pool"
    assert "expandable" not in profile.outcome.err


def test_expandable_segments_are_not_advised_to_a_process_that_has_them(env):
    code = """os.environ["PYTORCH_CUDA_ALLOC_CONF"] = "expandable_segments:True"
pool.block(pool.segment(9000), 1), pool.fail(8000)"""
    profile = of_script(CUDA + POOL + code, env=env)
    assert profile.why["out_of_memory"]["cause"] == "fragmented"
    assert "make them first." in " ".join(profile.outcome.err.split())


def test_allocator_settings_are_those_of_the_process(env):
    code = 'os.environ["PYTORCH_NO_CUDA_MEMORY_CACHING"] = "1"\npool.segment(100)'
    profile = of_script(CUDA + POOL + code, env=env, operation="leaks", flags=["--host"])
    assert profile.value("gpu_leaked") == 100 * MIB


HOST_POOL = """
cuda.cuInit(0)
for location, size in (1, 30), (3, 500):  # CU_MEM_LOCATION_TYPE_DEVICE and _HOST_NUMA.
    pool, properties = ctypes.c_void_p(), (ctypes.c_int * 32)(1, 0, location)
    cuda.cuMemPoolCreate(ctypes.byref(pool), properties)
    block = ctypes.byref(ctypes.c_uint64())
    cuda.cuMemAllocFromPoolAsync(block, ctypes.c_size_t(size * MIB), pool, None)
"""


def test_a_stream_ordered_pool_on_the_host_is_not_gpu_memory(env):
    assert of_script(CUDA + HOST_POOL, env=env).value("allocator_peak") == 30 * MIB


def test_cupti_is_found_beside_the_packages_that_the_process_loads(env):
    folder = Path("site-packages/nvidia/cu13/lib")
    folder.mkdir(parents=True)
    shutil.copy(CUPTI, folder)
    shutil.copy("libc10_cuda.so", "site-packages/extension.so")
    Path("a.c").write_text(
        """#include <dlfcn.h>
        int cuInit(int), cuMemAlloc_v2(long*, long);
        int main(int, char** words) {
          long at;
          return !dlopen(words[1], RTLD_LAZY) || cuInit(0) || cuMemAlloc_v2(&at, 1 << 20);
        }"""
    )
    run("cc", "-std=c2x", "a.c", BUILD / "tests/cuda/libcuda.so.1")
    command = ["./a.out", Path("site-packages/extension.so").absolute()]
    env |= {"HIWATER_CUPTI": "", "PATH": "/usr/bin", "HOME": "/nowhere"}
    assert why(*command, source="a.c", env=env).value("allocator_peak") == MIB
    env["CUDA_SIMULATION_VERSION"] = "12080"
    assert "pip install nvidia-cuda-cupti-cu12" in hiwater("leaks", "--", *command, env=env).err
