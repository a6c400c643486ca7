from __future__ import annotations

from importlib import import_module
from typing import Any

from hiwater._frameworks.framework import Framework, NoFigureError, has_cuda_context


class Rmm(Framework):
    _statistics: Any = None

    def is_in_use(self) -> bool:
        # `is_initialized` is true of a bare import too.
        return has_cuda_context() and bool(self.module.is_initialized())

    def start(self) -> None:
        if self.is_in_use():
            self._statistics = import_module("rmm.statistics")
            self._statistics.enable_statistics()
            self._statistics.push_statistics()

    def stop(self) -> None:
        if self._statistics:
            self._statistics.pop_statistics()

    def stream(self) -> tuple[str, int]:
        return "cuda", 0

    def _counters(self) -> Any:
        if not self._statistics:
            raise NoFigureError("RMM was not yet in use at the start")
        if (counters := self._statistics.get_statistics()) is None:
            raise NoFigureError("RMM's memory resource was replaced meanwhile")
        return counters

    def live_bytes(self) -> int:
        return int(self._counters().current_bytes)

    def peak_bytes(self) -> int:
        return int(self._counters().peak_bytes)
