"""A replacement for RAPIDS's GPU poller. An unknown figure is None."""

from __future__ import annotations

from typing import Any

from hiwater import _core, _frameworks

_INTERVAL_SECONDS = 0.01


class _Polled:
    """An attribute that reads a metric live while the poller runs, and a stored value otherwise."""

    def __init__(self, metric: str) -> None:
        self._metric = metric

    def __get__(self, poller: GPUMetricPoller | None, owner: type | None = None) -> Any:
        if poller is None:
            return self
        scope = poller._scope
        figure = (scope.so_far() if scope else poller._figures).get(self._metric)
        return None if isinstance(figure, str) else figure

    def __set__(self, poller: GPUMetricPoller, value: Any) -> None:
        poller._figures = {**poller._figures, self._metric: value}


class GPUMetricPoller:
    """Has the methods of a `Thread`, but polls in native code, even while the GIL is held."""

    maxGpuMemUsed = _Polled("gpu_growth")
    maxGpuUtil = _Polled("gpu_util_peak")
    daemon = True
    _scope: _core.Scope | None = None
    _figures: dict[str, Any] = {}  # noqa: RUF012  Replaced, and never changed in place.

    def __init__(self, *arguments: Any, **options: Any) -> None:
        """Accepts the arguments of a `Thread`, and ignores them."""

    def start(self) -> None:
        self.stop()
        _frameworks.synchronize(None)
        self._scope = _core.Scope(_INTERVAL_SECONDS)

    def stop(self) -> None:
        if scope := self._scope:
            _frameworks.synchronize(None)
            self._figures, self._scope = scope.stop(), None

    def is_alive(self) -> bool:
        return self._scope is not None

    def join(self, timeout: float | None = None) -> None:
        """There is nothing to wait for: `stop` has the figures when it returns."""


def startGpuMetricPolling() -> GPUMetricPoller:
    poller = GPUMetricPoller()
    poller.start()
    return poller


def stopGpuMetricPolling(gpuPollObj: GPUMetricPoller) -> None:
    gpuPollObj.stop()
