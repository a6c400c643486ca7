"""`hiwater.benchmark`: the C++ harness, on a Python function."""

from __future__ import annotations

import json
from collections.abc import Callable
from itertools import repeat
from typing import Any

from hiwater import _core, _frameworks
from hiwater._result import Quantity, Result, in_base_units


def loop_of(
    function: Callable[..., object], arguments: tuple[object, ...]
) -> Callable[[int], None]:
    def with_arguments(times: int) -> None:
        for _ in repeat(None, times):
            function(*arguments)

    def without(times: int, call: Callable[[], object] = function) -> None:
        # Four calls a turn, so that the loop costs less than a call.
        for _ in repeat(None, times >> 2):
            call()
            call()
            call()
            call()
        for _ in repeat(None, times & 3):
            call()

    return with_arguments if arguments else without


def benchmark(
    function: Callable[..., object],
    *arguments: object,
    name: str | None = None,
    queue: Any = None,
    time_limit: Quantity = "2s",
    iterations: int | None = None,
    warmup: int | None = None,
    cold: bool = False,
) -> Result:
    """Calls `function(*arguments)` until the median time is known.

    Device time is taken on a pyopencl `queue`, or else on PyTorch's, CuPy's or RMM's stream.
    """
    if (iterations is not None and iterations < 1) or (warmup is not None and warmup < 0):
        raise ValueError("iterations must be 1 or more, and warmup 0 or more")
    seconds = in_base_units(time_limit, "seconds", "time_limit")
    api, handle = _frameworks.current_stream(queue)
    loop = loop_of(function, arguments)
    (data,) = json.loads(
        _core.benchmark(loop, api, handle, seconds, iterations, warmup, cold, False)
    )
    return Result(data | {"name": name or getattr(function, "__qualname__", "function")})
