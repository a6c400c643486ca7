"""JAX and TensorFlow, which both use XLA's allocator. It preallocates most of a device."""

from __future__ import annotations

import os
import sys
from contextlib import suppress

from hiwater._frameworks.framework import Framework, NoFigureError


class Xla(Framework):
    def counters(self) -> list[tuple[int, int]]:
        """For each device, the live bytes and the all-time peak."""
        raise NotImplementedError

    def has_allocator(self) -> bool:
        return not self.is_in_use() or bool(self.counters())

    def start(self) -> None:
        self._at_start = self.counters() if self.is_in_use() else []

    def live_bytes(self) -> int:
        return sum(live for live, _ in self.counters())

    def peak_bytes(self) -> int:
        """JAX cannot reset its peak, so the peak since `start` is known only if it has risen."""
        now = self.counters()
        before = self._at_start or [(0, 0)] * len(now)
        growth = 0
        for (level, earlier_peak), (_, peak) in zip(before, now, strict=True):
            if level < earlier_peak == peak:
                raise NoFigureError("the allocator keeps only its highest peak, which came earlier")
            growth += peak - level
        return growth


class Jax(Xla):
    def is_in_use(self) -> bool:
        # Every public way to ask would initialise the backends.
        return bool(sys.modules["jax._src.xla_bridge"].backends_are_initialized())

    def counters(self) -> list[tuple[int, int]]:
        all_stats = filter(None, (device.memory_stats() for device in self.module.local_devices()))
        return [(stats["bytes_in_use"], stats["peak_bytes_in_use"]) for stats in all_stats]

    def synchronize(self) -> None:
        """JAX has no call that waits for a device, only for an array."""
        for array in self.module.live_arrays():
            with suppress(RuntimeError):  # Donated, or failed: its owner will see the error.
                array.block_until_ready()

    def warnings(self) -> list[str]:
        is_off = (
            os.environ.get("XLA_PYTHON_CLIENT_PREALLOCATE") in ("false", "False", "0")
            or os.environ.get("XLA_PYTHON_CLIENT_ALLOCATOR") == "platform"
        )
        if is_off or not self.counters():
            return []
        return [
            "gpu_peak is JAX's preallocation: read allocator_peak, or set "
            "XLA_PYTHON_CLIENT_PREALLOCATE=false"
        ]


class TensorFlow(Xla):
    def is_in_use(self) -> bool:
        # Every public way to ask would initialise TensorFlow, which fixes its device settings.
        context = sys.modules["tensorflow.python.eager.context"].context_safe()
        return bool(context and context._initialized)

    def counters(self) -> list[tuple[int, int]]:
        config = self.module.config
        devices = config.list_logical_devices("GPU")
        all_stats = (config.experimental.get_memory_info(device.name) for device in devices)
        return [(stats["current"], stats["peak"]) for stats in all_stats]

    def has_hidden_stream(self) -> bool:
        return bool(self.module.config.list_logical_devices("GPU"))

    def synchronize(self) -> None:
        """Needs TensorFlow 2.12 and eager mode. In graph mode, a session's `run` waits itself."""
        wait = getattr(getattr(self.module.test, "experimental", None), "sync_devices", None)
        if wait and self.module.executing_eagerly():
            wait()

    def warnings(self) -> list[str]:
        config = self.module.config
        if os.environ.get("TF_FORCE_GPU_ALLOW_GROWTH") == "true" or all(
            map(config.experimental.get_memory_growth, config.get_visible_devices("GPU"))
        ):
            return []
        return [
            "gpu_peak is TensorFlow's preallocation: read allocator_peak, or set "
            "TF_FORCE_GPU_ALLOW_GROWTH=true"
        ]
