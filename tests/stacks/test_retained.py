"""The rules for pools and handles, against the file and symbol names in the real wheels."""

import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.program import BUILD
from tests.support.tracing import leaks

PACKAGES = Path(sysconfig.get_path("purelib"))
HANDLE = "held for a handle of a vendor's library"
ALLOCATES = """
int cuInit(unsigned), cuMemAlloc_v2(unsigned long long*, unsigned long);
void named(void) __asm__("SYMBOL");
void named(void) { unsigned long long block; cuInit(0); cuMemAlloc_v2(&block, 4096); }
"""


def symbol_in(library, pattern):
    listing = subprocess.check_output(["nm", "-D", "--defined-only", "-j", library], text=True)
    return next(name.split("@")[0] for name in listing.split() if re.search(pattern, name))


def allocate_as(path, symbol):
    """Traces an allocation that is made by a function and a library of these names."""
    path = Path.cwd() / path
    path.parent.mkdir(parents=True, exist_ok=True)
    driver = BUILD / "tests/cuda"
    build = [shutil.which("cc"), "-xc", "-", "-shared", "-fPIC", "-o", path]
    build += [f"-L{driver}", "-lcuda", f"-Wl,-rpath,{driver}"]
    subprocess.run(build, input=ALLOCATES.replace("SYMBOL", symbol), text=True, check=True)
    call = "import ctypes, sys; ctypes.CDLL(sys.argv[1])[sys.argv[2]]()"
    cupti = {"HIWATER_CUPTI": str(BUILD / "tests/cupti/libcupti.so.13")}
    outcome = leaks(sys.executable, "-c", call, path, symbol, env=cupti)
    return [group["reason"] for group in outcome.result.get("retained", [])]


@pytest.mark.parametrize(
    ("library", "pattern", "reason"),
    [
        ("librmm/*/librmm.so", "^_ZN3rmm.*pool_memory_resource.*try_to_expand", "RMM's pool"),
        ("librmm/*/librmm.so", "^_ZN3rmm.*arena_memory_resource.*8allocate", "RMM's arena"),
        ("torch/lib/libc10_cuda.so", "^_ZN3c10.*CachingAllocator", "PyTorch's caching allocator"),
        ("tensorflow/libtensorflow_framework.so.2", "^_ZN3tsl12BFCAllocator6Extend", "XLA's pool"),
        ("nvidia/*/lib/libcublas.so.*", "^cublasCreate", HANDLE),
        ("nvidia/*/lib/libcudnn.so.*", "^cudnnCreate(@|$)", HANDLE),
    ],
)
def test_function_is_known_by_its_name(library, pattern, reason):
    assert allocate_as("static.so", symbol_in(next(PACKAGES.glob(library)), pattern)) == [reason]


@pytest.mark.parametrize(
    ("library", "reason"),
    [
        ("torch/lib/libc10_cuda.so", "PyTorch's caching allocator"),
        ("cupy/cuda/memory.*.so", "CuPy's memory pool"),
        ("nvidia/*/lib/libnccl.so.*", "a communicator's buffers"),
        *(
            (f"nvidia/*/lib/lib{name}.so.*", HANDLE)
            for name in ("cublas", "cublasLt", "cudnn_graph", "cufft", "cusolver", "cusparse")
        ),
    ],
)
def test_stripped_library_is_known_by_its_path(library, reason):
    assert allocate_as(next(PACKAGES.glob(library)).relative_to(PACKAGES), "hidden") == [reason]


def test_other_functions_of_a_wheel_are_not_retained():
    symbol = symbol_in(next(PACKAGES.glob("librmm/*/librmm.so")), "^_ZN3rmm.*13device_bufferC1")
    assert allocate_as("librmm.so", symbol) == []
