"""`hiwater.check_leaks`, for a function or a block."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from hiwater import _core, _frameworks
from hiwater._frameworks.framework import has_cuda_context
from hiwater._result import Quantity, in_base_units
from hiwater._wrapping import require_eager

# A CUDA context stays below this size, even with all of cuDNN's kernels loaded eagerly.
MAX_FIRST_USE_BYTES = 2 << 30


def _size(size: int) -> str:
    return _core.format_quantity(size, "bytes")


class LeakCheck:
    """The object is true only if the check passed. A `with` block gets its verdict when it ends."""

    verdict = "unknown"
    """"clean", "retained", "leak" or "unknown"."""
    leaked: int | None = None
    """In bytes. For a function, per call."""
    retained = 0
    explanation = "the check has not ended"

    def __init__(
        self,
        tolerance: Quantity,
        settle: Quantity,
        queue: Any,
        live_bytes: Callable[[], int] | None,
        host: bool = False,
    ) -> None:
        self._tolerance_bytes = int(in_base_units(tolerance, "bytes", "tolerance"))
        self._settle_seconds = in_base_units(settle, "seconds", "settle")
        self._queue = queue
        self._live_bytes = live_bytes
        self._includes_host = host
        self._is_warm = False
        self._only_driver_grew = False
        self._host_leaks = False

    @property
    def passed(self) -> bool:
        return self.verdict in ("clean", "retained")

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"{self.verdict}: {self.explanation}"

    def __enter__(self) -> LeakCheck:
        self._start()
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if failure is None:
                _frameworks.free_pending_memory(self._queue)
                self._apply_report(self._check.check())
                self._allow_for_first_use()
                self._merge_host_verdict()
        finally:
            self._allocators.stop()

    def _after_warm_up(self) -> LeakCheck:
        """Marks a block that has run before, so that no growth is attributed to first use."""
        self._is_warm = True
        return self

    def _allow_for_first_use(self) -> None:
        """Revises a leak verdict that one-time initialisation could explain.

        A context, a lazily loaded kernel or a library's handle shows in the driver's usage, but not
        in the framework's allocator.
        """
        if self.verdict != "leak" or self._is_warm or self._live_bytes:
            return
        grown, leaked = self._allocators.live_bytes(), self.leaked or 0
        if self._allocators.error_message:
            return
        made_context = not self._had_context and has_cuda_context()
        may_be_first_use = made_context or any(f.loads_lazily for f in self._allocators.active)
        self._only_driver_grew = grown <= self._tolerance_bytes
        if made_context and not self._only_driver_grew:
            self.leaked, self.explanation = grown, f"{_size(grown)} leaked in the allocator"
        elif may_be_first_use and self._only_driver_grew and leaked <= MAX_FIRST_USE_BYTES:
            self.verdict, self.retained, self.leaked = "unknown", leaked, None
            self.explanation = (
                f"could not tell: {_size(leaked)} stayed outside the allocator, by a first use or "
                "by a leak; check a function, which is called more than once"
            )

    def _start(self) -> None:
        self._had_context = has_cuda_context()
        _frameworks.free_pending_memory(self._queue)
        self._allocators = _frameworks.Allocators()
        counted = self._allocators.live_bytes if self._allocators.tracked else None
        self._check = _core.LeakCheck(
            self._tolerance_bytes, self._settle_seconds, self._live_bytes or counted
        )
        if self._includes_host:
            self._check.include_host()

    def _repeat(self, function: Callable[[], object], calls: int) -> None:
        def call() -> None:
            require_eager(function())
            _frameworks.free_pending_memory(self._queue)

        self._start()
        try:
            self._apply_report(self._check.repeat(call, calls))
            self._merge_host_verdict()
        finally:
            self._allocators.stop()

    def _apply_report(self, report: _core.LeakReport) -> None:
        if self._allocators.tracked and not (self._allocators.active or self._live_bytes):
            # No library has started, so the allocators' count of 0 cannot replace a missing driver.
            by_driver = _core.LeakCheck(0, 0, None).check()
            report = by_driver if by_driver.verdict == "unknown" else report
        self.verdict, self.explanation = report.verdict, report.explanation
        self.leaked, self.retained = report.leaked, report.retained
        self._lacks_gpus, self._host_report = report.lacks_gpus, self._check.host_report
        del self._check
        if _frameworks.is_capturing():
            self.verdict, self.leaked = "unknown", None
            self.explanation = "could not tell: a graph was being captured, so nothing has run"
        elif self.passed and self._allocators.error_message and not self._live_bytes:
            self.verdict, self.leaked = "unknown", None
            self.explanation = f"could not tell: {self._allocators.error_message}"

    def _merge_host_verdict(self) -> None:
        """Keeps the worse of the GPU and host verdicts, or the host's if there is no GPU."""
        host, order = self._host_report, ("clean", "retained", "unknown", "leak")
        if host is None:
            return
        if self._lacks_gpus or order.index(host.verdict) > order.index(self.verdict):
            self.verdict, self.explanation = host.verdict, host.explanation
            self.leaked, self.retained = host.leaked, host.retained
            self._host_leaks = host.verdict == "leak"
        elif self.passed:
            self.explanation += f"; {host.explanation}"


def check_leaks(
    function: Callable[[], object] | None = None,
    *,
    calls: int = 4,
    tolerance: Quantity = 0,
    settle: Quantity = "1s",
    queue: Any = None,
    live_bytes: Callable[[], int] | None = None,
    host: bool = False,
) -> LeakCheck:
    """Calls `function` that many times, and tells a leak from a pool. With none, use it in `with`.

    `live_bytes` is the counter of an allocator that hiwater does not know. With `host`, host
    memory is checked too, and no GPU is needed.
    """
    check = LeakCheck(tolerance, settle, queue, live_bytes, host)
    if function is not None:
        check._repeat(function, calls)
    return check
