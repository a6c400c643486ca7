"""`hiwater.check_leaks`, for a function or a block."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from hiwater import _core, _frameworks
from hiwater._result import Quantity, in_base_units


class LeakCheck:
    """True only if it passed. A block gets its verdict when it ends."""

    verdict = "unknown"
    """"clean", "retained", "leak" or "unknown"."""
    leaked: int | None = None
    """Bytes. For a function, by each call."""
    retained = 0
    explanation = "the check has not ended"

    def __init__(
        self,
        tolerance: Quantity,
        settle: Quantity,
        queue: Any,
        live_bytes: Callable[[], int] | None,
    ) -> None:
        self._tolerance = int(in_base_units(tolerance, "bytes", "tolerance"))
        self._settle = in_base_units(settle, "seconds", "settle")
        self._queue = queue
        self._live_bytes = live_bytes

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
                _frameworks.tidy(self._queue)
                self._take(self._check.check())
        finally:
            self._allocators.stop()

    def _start(self) -> None:
        _frameworks.tidy(self._queue)
        self._allocators = _frameworks.Allocators()
        counted = self._allocators.live_bytes if self._allocators.frameworks else None
        self._check = _core.LeakCheck(self._tolerance, self._settle, self._live_bytes or counted)

    def _repeat(self, function: Callable[[], object], calls: int) -> None:
        def call() -> None:
            function()
            _frameworks.tidy(self._queue)

        self._start()
        try:
            self._take(self._check.repeat(call, calls))
        finally:
            self._allocators.stop()

    def _take(self, report: _core.LeakReport) -> None:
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
) -> LeakCheck:
    """Calls `function` that many times, and tells a leak from a pool. With none, use it in `with`.

    `live_bytes` is the counter of an allocator that hiwater does not know.
    """
    check = LeakCheck(tolerance, settle, queue, live_bytes)
    if function is not None:
        check._repeat(function, calls)
    return check
