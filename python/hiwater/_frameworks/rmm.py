from __future__ import annotations

from importlib import import_module
from typing import Any

from hiwater._frameworks.framework import Framework, NoFigureError, has_cuda_context


class Rmm(Framework):
    def is_in_use(self) -> bool:
        # `is_initialized` is already true after a bare import.
        return has_cuda_context() and bool(self.module.is_initialized())

    def has_allocator(self) -> bool:
        """RMM's statistics belong to a device's resource, so they cannot be enabled before use."""
        return self.is_in_use()

    def start(self) -> None:
        self._statistics = import_module("rmm.statistics")
        self._statistics.enable_statistics()
        self._statistics.push_statistics()

    def stop(self) -> None:
        self._statistics.pop_statistics()

    def stream(self) -> tuple[str, int]:
        return "cuda", 0

    def _counters(self) -> Any:
        if (counters := self._statistics.get_statistics()) is None:
            raise NoFigureError("RMM's memory resource was replaced meanwhile")
        return counters

    def live_bytes(self) -> int:
        return int(self._counters().current_bytes)

    def peak_bytes(self) -> int:
        return int(self._counters().peak_bytes)
