"""MXNet's function profiler, and RAPIDS's GPU poller. An unknown figure is None."""

from __future__ import annotations

import os
from collections.abc import Callable

from hiwater import _core
from hiwater._measure import Measurement, measure
from hiwater._records import Path, load


def _in_mib(size: int | None) -> float | None:
    return None if size is None else size / 2**20


def _measured(func: Callable[[], object]) -> Measurement:
    with measure() as figures:
        func()
    return figures


def profile(func: Callable[[], object]) -> tuple[float | None, float | None]:
    """Seconds, and peak MiB: of the GPUs if MXNET_KERAS_TEST_MACHINE is GPU, else of the host."""
    if os.environ.get("MXNET_KERAS_TEST_MACHINE") != "GPU":
        figures = _measured(func)
        return figures.time, _in_mib(figures.host_peak)
    count = os.environ.get("GPU_NUM")
    devices = _core.UsedMemoryPeak(int(count) if count else None)
    try:
        figures = _measured(func)
    finally:
        peak = devices.stop()
    return figures.time, _in_mib(peak)


def cpu_memory_profile(func: Callable[[], object]) -> float | None:
    return _in_mib(_measured(func).host_peak)


def gpu_mem_profile(path: Path) -> float | None:
    """The peak in MiB of a log of `nvidia-smi --query-gpu=index,memory.used --format=csv`."""
    return _in_mib(load(path, columns="index,memory.used")[0].results[0].gpu_peak)


class GPUMetricPoller:
    def __init__(self) -> None:
        self.maxGpuMemUsed: int | None = None
        self.maxGpuUtil: float | None = None
        self._running: Measurement | None = None

    def start(self) -> None:
        self.stop()
        self._running = measure(gpu_interval="10ms").__enter__()

    def stop(self) -> None:
        figures, self._running = self._running, None
        if figures is not None:
            figures.__exit__(None, None, None)
            self.maxGpuMemUsed, self.maxGpuUtil = figures.gpu_growth, figures.gpu_util_peak

    def join(self, timeout: float | None = None) -> None:
        """There is nothing to wait for: `stop` has the figures when it returns."""


def startGpuMetricPolling() -> GPUMetricPoller:
    poller = GPUMetricPoller()
    poller.start()
    return poller


def stopGpuMetricPolling(poller: GPUMetricPoller) -> None:
    poller.stop()
