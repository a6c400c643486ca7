"""Runs Python code in a process of its own, with the built package and whichever driver."""

import mmap
import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

from tests.support.nvidia import Nvidia
from tests.support.program import BUILD, ROOT


def spike(mebibytes, seconds=0.02):
    """Fresh pages: malloc could reuse some that earlier tests left resident.

    They are held for a moment, since a peak below an earlier one is polled.
    """
    with mmap.mmap(-1, mebibytes << 20, mmap.MAP_PRIVATE | mmap.MAP_POPULATE) as block:
        time.sleep(seconds)
        return len(block)


def _environment(env):
    return os.environ | (env or {}) | {"PYTHONPATH": f"{BUILD / 'python'}:{ROOT}:."}


def run_python(code, *arguments, env=None):
    """Fails the test if the code does. Returns what it printed."""
    Path("script.py").write_text(textwrap.dedent(code))
    command = [sys.executable, "script.py", *arguments]
    done = subprocess.run(
        command, env=_environment(env), capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_pytest(code, *flags, env=None, name="test_it.py"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(textwrap.dedent(code))
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-phiwater._pytest.plugin",
        "-pno:cacheprovider",
        *flags,
        name,
    ]
    return subprocess.run(
        command, env=_environment(env), capture_output=True, text=True, timeout=120
    )


def with_cuda(gpus):
    """The environment of the simulated NVML, with the simulated CUDA driver beside it."""
    return gpus.env | {"LD_LIBRARY_PATH": f"{gpus.env['LD_LIBRARY_PATH']}:{BUILD}/tests/cuda"}


def with_watched_cuda(folder):
    """The same with one GPU, on which other processes see what each has taken."""
    (folder / "holders").mkdir()
    return with_cuda(Nvidia(folder, changes={"holders": folder / "holders"}))


def with_simulated_cupti(folder):
    """PyTorch loads the real one, which needs a real driver. Ours comes first, by another name."""
    simulated = (BUILD / "tests/cupti/libcupti.so.13").read_bytes()
    (folder / "cupti.so").write_bytes(simulated.replace(b"libcupti.so.13", b"simulated_1.so"))
    # With no driver version, the real CUDA runtime gives up before it starts the simulated driver.
    # That would start the real CUPTI, which overflows its stack without a real driver.
    return {"HIWATER_CUPTI": str(folder / "cupti.so"), "CUDA_SIMULATION_VERSION": "0"}


# For scripts: take(MiB) and free(block) on the simulated driver; polled() lets a sampler look.
CUDA = """
import ctypes, os, pathlib, hiwater
from tests.support.nvidia import await_polls
cuda, MIB = ctypes.CDLL("libcuda.so.1"), 1 << 20
def take(mebibytes):
    block = ctypes.c_uint64()
    assert cuda.cuMemAlloc_v2(ctypes.byref(block), ctypes.c_size_t(mebibytes * MIB)) == 0
    return block
free = cuda.cuMemFree_v2
def make_context(): cuda.cuCtxSetCurrent(ctypes.c_void_p(1))
def polled(): await_polls(pathlib.Path(os.environ["NVML_SIMULATION"]), {"0.uuid": 0, "1.uuid": 0})
"""
