"""The CUDA driver and nvidia-smi. As a program, it fails if no context can be made."""

import ctypes
import subprocess

MIB = 1 << 20
_driver = ctypes.CDLL("libcuda.so.1")


def call(name, *arguments):
    if status := getattr(_driver, name)(*arguments):
        raise RuntimeError(f"{name} gave {status}")


def make_context():
    context = ctypes.c_void_p()
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxSetCurrent", context)


def fill(block, size):
    call("cuMemsetD8Async", block, 1, ctypes.c_size_t(size), None)


def wait():
    call("cuStreamSynchronize", None)


def allocate(size, kind="plain"):
    """Filled, since managed memory comes to the device only when that touches it."""
    block = ctypes.c_uint64()
    if kind == "managed":
        call("cuMemAllocManaged", ctypes.byref(block), ctypes.c_size_t(size), 1)
    else:
        call("cuMemAlloc_v2", ctypes.byref(block), ctypes.c_size_t(size))
    fill(block, size)
    wait()
    return block


def free(block):
    call("cuMemFree_v2", block)


def used_by_nvidia_smi():
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return sum(map(int, subprocess.check_output(query).split())) * MIB


if __name__ == "__main__":
    make_context()
