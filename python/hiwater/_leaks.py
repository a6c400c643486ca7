"""`hiwater.check_leaks`, for a function or a block."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from hiwater import _core, _frameworks
from hiwater._frameworks.framework import has_cuda_context
from hiwater._imports import observing_imports
from hiwater._result import Quantity, in_base_units
from hiwater._wrapping import require_eager


def _object_bytes() -> int:
    """Python counts its objects but not their bytes. Nearly all of them take at least this much."""
    return 32 * sys.getallocatedblocks()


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
                self._conclude(self._check.check(), is_first_run=not self._is_warm)
        finally:
            self._cleanup.close()

    def _after_warm_up(self) -> LeakCheck:
        """Marks a block that has run before, so that no growth is attributed to first use."""
        self._is_warm = True
        return self

    def _start(self) -> None:
        self._had_context = has_cuda_context()
        _frameworks.free_pending_memory(self._queue)
        self._allocators = _frameworks.Allocators()
        self._cleanup = ExitStack()
        self._cleanup.callback(self._allocators.stop)
        counted = self._allocators.live_bytes if self._allocators.tracked else None
        self._check = _core.LeakCheck(
            self._tolerance_bytes, self._settle_seconds, self._live_bytes or counted
        )
        if self._includes_host:
            self._check.include_host(_object_bytes)
            self._cleanup.enter_context(observing_imports(self._check))

    def _repeat(self, function: Callable[[], object], calls: int) -> None:
        def call() -> None:
            require_eager(function())
            _frameworks.free_pending_memory(self._queue)

        self._start()
        try:
            self._conclude(self._check.repeat(call, calls), is_first_run=False)
        finally:
            self._cleanup.close()

    def _conclude(self, report: _core.LeakReport, is_first_run: bool) -> None:
        allocators, uses_allocators = self._allocators, self._live_bytes is None
        if uses_allocators and allocators.tracked and not allocators.active:
            # No library has started, so the allocators' count of 0 cannot replace a missing driver.
            by_driver = _core.LeakCheck(0, 0, None).check()
            report = by_driver if by_driver.verdict == "unknown" else report
        first_run_growth = allocators.live_bytes() if is_first_run and uses_allocators else None
        revised = self._check.revise(
            report,
            self._tolerance_bytes,
            _frameworks.is_capturing(),
            (allocators.error_message or "") if uses_allocators else "",
            first_run_growth,
            not self._had_context and has_cuda_context(),
            any(framework.loads_lazily for framework in allocators.active),
        )
        report = revised.report
        self._only_driver_grew, self._host_leaks = revised.only_driver_grew, revised.is_host_leak
        self.verdict, self.explanation = report.verdict, report.explanation
        self.leaked, self.retained = report.leaked, report.retained
        del self._check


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
