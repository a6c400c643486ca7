"""Replacements for an NVML inventory function and decorator. They work with any vendor's GPU."""

from __future__ import annotations

import functools
import logging
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from hiwater._devices import inventory
from hiwater._measure import measure

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

_LOG = logging.getLogger("hiwater.compat")
_FIELDS = {
    "_Name": "name",
    "Total_Memory": "memory_total",
    "Free_Memory": "memory_free",
    "Used_Memory": "memory_used",
    "GPU_Utilization_Rate": "utilization",
    "Memory_Utilization_Rate": "memory_utilization",
}


def get_nv_info() -> dict[str, Any]:
    """Never raises: with no GPU, the reason is under "Exception". An unknown field is None."""
    found, missing = inventory()
    info = {
        "_Driver_Version": found[0].driver_version if found else None,
        "_NVML_Version": found[0].library_version if found else None,
        "Device_Count": len(found),
        "Devices": [{key: device[field] for key, field in _FIELDS.items()} for device in found],
    }
    return info if found else info | {"Exception": missing.get("nvidia", "no GPU was found")}


def _name_of(function: object) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    return getattr(function, "__qualname__", type(function).__qualname__)


def nvml_profile(func: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
    """Logs each call at INFO, even one that raises. The log record's `gpu_growth` is the peak."""

    @functools.wraps(func)
    def logged(*arguments: Arguments.args, **options: Arguments.kwargs) -> Value:
        figures = measure()
        try:
            with figures:  # Keeps the driver initialised for the inventory inside.
                before = get_nv_info()
                return func(*arguments, **options)
        finally:
            after = get_nv_info()
            pairs = zip(before["Devices"], after["Devices"], strict=False)
            levels = [(old["Used_Memory"], new["Used_Memory"]) for old, new in pairs]
            changes = [None if None in pair else pair[1] - pair[0] for pair in levels]
            _LOG.info(
                "Ran: %r, NVML returned: %s, Used memory diff: %s",
                _name_of(func),
                after,
                changes,
                extra={"gpu_growth": figures.gpu_growth},
            )

    return logged
