"""Drop-in replacements for common GPU profiling scripts, under their original names."""

from hiwater._pytest.fixture_names import setFixtureParamNames
from hiwater.compat import _profilers, utils
from hiwater.compat._asvdb import ASVDb
from hiwater.compat._asvdb_rows import (
    BenchmarkInfo,
    BenchmarkInfoKeys,
    BenchmarkResult,
    BenchmarkResultKeys,
)
from hiwater.compat._nvml import get_nv_info, nvml_profile
from hiwater.compat._poller import GPUMetricPoller, startGpuMetricPolling, stopGpuMetricPolling
from hiwater.compat._profilers import cpu_memory_profile, gpu_mem_profile, profile
from hiwater.compat._tracker import get_num_of_devices, mem_tracker

IS_GPU = _profilers.is_gpu()
GPU_NUM = _profilers.gpu_count()

__all__ = [
    "GPU_NUM",
    "IS_GPU",
    "ASVDb",
    "BenchmarkInfo",
    "BenchmarkInfoKeys",
    "BenchmarkResult",
    "BenchmarkResultKeys",
    "GPUMetricPoller",
    "cpu_memory_profile",
    "get_num_of_devices",
    "get_nv_info",
    "gpu_mem_profile",
    "mem_tracker",
    "nvml_profile",
    "profile",
    "setFixtureParamNames",
    "startGpuMetricPolling",
    "stopGpuMetricPolling",
    "utils",
]
