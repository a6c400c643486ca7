"""`hiwater.measure`, as a context manager and as a decorator."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, cast, overload

from hiwater import _core, _frameworks
from hiwater._phase import Phase
from hiwater._result import Quantity, Result, in_base_units, metric_of
from hiwater._wrapping import Function, wrapped


class Measurement(Result):
    """A result that is filled in when the block, or a call of the decorated function, ends."""

    def __init__(self, name: str | None, queue: Any, gpu_interval: Quantity) -> None:
        super().__init__({"name": name or "block", "metrics": {}})
        self._given_name = name
        self._queue = queue
        self._gpu_interval_seconds = in_base_units(gpu_interval, "seconds", "gpu_interval")
        self._open: list[Any] = []

    @contextmanager
    def _measuring(self) -> Iterator[None]:
        _frameworks.synchronize(self._queue)
        allocators = _frameworks.Allocators()
        scope = _core.Scope(self._gpu_interval_seconds)
        status = "failed"
        try:
            with Phase(self._given_name) if self._given_name else nullcontext():
                yield
                _frameworks.synchronize(self._queue)
            status = "ok"
        except GeneratorExit:
            status = "ok"
            raise
        finally:
            figures = scope.stop() | allocators.figures()
            warnings = allocators.warnings()
            if _frameworks.is_capturing():
                warnings.append("a graph was being captured, so its work was neither run nor timed")
            allocators.stop()
            metrics = {name: metric_of(name, figure) for name, figure in figures.items()}
            for name, reason in scope.upper_bounds().items():
                metrics[name]["upper_bound"] = reason
            self.data = {"name": self.name, "status": status, "metrics": metrics}
            if timelines := scope.timelines():
                self.data["timeline"] = {
                    name: [[round(seconds, 6), int(size)] for seconds, size in points]
                    for name, points in timelines.items()
                }
            if warnings:
                self.data["warnings"] = warnings

    def __enter__(self) -> Measurement:
        self._open.append(self._measuring())
        self._open[-1].__enter__()
        return self

    def __exit__(self, *exception: Any) -> None:
        self._open.pop().__exit__(*exception)

    def __call__(self, function: Function) -> Function:
        if isinstance(function, staticmethod | classmethod):
            return cast(Function, type(function)(self(function.__func__)))
        self.data["name"] = self._given_name or getattr(function, "__qualname__", "function")

        wrapper = wrapped(function, self._measuring)
        wrapper.__dict__["measurement"] = self
        return wrapper


@overload
def measure(function: Function, /) -> Function: ...
@overload
def measure(
    name: str | None = None, *, queue: Any = None, gpu_interval: Quantity = ...
) -> Measurement: ...
def measure(name: Any = None, *, queue: Any = None, gpu_interval: Quantity = "50ms") -> Any:
    """Measures a block, or each call of a function, whose latest figures are its `.measurement`.

    `queue` is a pyopencl queue to wait for at the start and at the end.
    """
    if name is None or isinstance(name, str):
        return Measurement(name, queue, gpu_interval)
    return Measurement(None, queue, gpu_interval)(name)
