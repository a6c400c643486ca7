"""A replacement for MXNet's function profiler. An unknown figure is None."""

from __future__ import annotations

import os
from collections.abc import Callable

from hiwater import _core
from hiwater._devices import devices
from hiwater._measure import Measurement, measure
from hiwater._records import load
from hiwater._result import Path

Function = Callable[[], object]


def is_gpu() -> bool:
    return os.environ.get("MXNET_KERAS_TEST_MACHINE") == "GPU"


def gpu_count() -> int:
    return int(os.environ.get("GPU_NUM") or len(devices())) if is_gpu() else 0


def _in_mib(size: int | None) -> float | None:
    return None if size is None else size / 2**20


def _measured(function: Function) -> Measurement:
    with measure() as figures:
        function()
    return figures


def profile(func_to_profile: Function) -> tuple[float | None, float | None]:
    """Seconds, and peak MiB: of the GPUs if MXNET_KERAS_TEST_MACHINE is GPU, else of the host."""
    if not is_gpu():
        figures = _measured(func_to_profile)
        return figures.time, _in_mib(figures.host_peak)
    count = os.environ.get("GPU_NUM")
    used = _core.UsedMemoryPeak(int(count) if count else None)
    try:
        figures = _measured(func_to_profile)
    finally:
        peak = used.stop()
    return figures.time, _in_mib(peak)


def cpu_memory_profile(func_to_profile: Function) -> float | None:
    return _in_mib(_measured(func_to_profile).host_peak)


def gpu_mem_profile(file_name: Path) -> float | None:
    """The peak in MiB of a log of `nvidia-smi --query-gpu=index,memory.used --format=csv`."""
    try:
        records = load(file_name)
    except _core.Error:
        records = load(file_name, columns="index,memory.used")
    return _in_mib(records[0].results[0].gpu_peak)
