"""Resets PyTorch's peak counters without the program noticing.

Its allocator keeps one peak for each statistic, which only a reset can lower. So hiwater saves the
peaks before it resets them, and wraps the native functions behind `max_memory_allocated` and its
relatives to give the larger of the saved and the present peak. A reset by the program clears both.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

Statistics = dict[str, Any]

# Functions of `torch._C`: the one behind `torch.cuda`, and the one behind `torch.accelerator`.
READERS = ("_cuda_memoryStats", "_accelerator_getDeviceStats")
RESETTERS = ("_cuda_resetPeakMemoryStats", "_accelerator_resetPeakStats")

_saved: dict[int, Statistics] = {}
_native: dict[str, Callable[[int], Any]] = {}


def _with_peaks_of(saved: Statistics, current: Statistics) -> Statistics:
    for key in saved.keys() & current.keys():
        if isinstance(current[key], dict):
            _with_peaks_of(saved[key], current[key])
        elif key == "peak":
            current[key] = max(current[key], saved[key])
    return current


def watch_resets(torch: Any, before_reset: Callable[[], None]) -> None:
    """Wraps `READERS` and `RESETTERS`. Later calls do nothing."""

    def reader(native: Callable[[int], Statistics]) -> Callable[[int], Statistics]:
        return lambda device: _with_peaks_of(_saved.get(device, {}), native(device))

    def resetter(native: Callable[[int], None]) -> Callable[[int], None]:
        def reset(device: int) -> None:
            before_reset()
            _saved.pop(device, None)
            native(device)

        return reset

    for names, wrap in ((READERS, reader), (RESETTERS, resetter)):
        for name in names:
            if name not in _native and hasattr(torch._C, name):
                _native[name] = getattr(torch._C, name)
                setattr(torch._C, name, wrap(_native[name]))


def reset_peak_transparently(torch: Any, device: int) -> None:
    _saved[device] = torch._C._cuda_memoryStats(device)
    _native[RESETTERS[0]](device)


def peak_since_reset(device: int) -> int:
    return int(_native[READERS[0]](device)["allocated_bytes"]["all"]["peak"])
