"""`hiwater.benchmark`: times a Python function with the C++ harness."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Mapping, Sequence
from inspect import iscoroutinefunction, isgeneratorfunction
from itertools import repeat
from typing import Any

from hiwater import _core, _frameworks
from hiwater._frameworks.pyopencl import collect_used_queues
from hiwater._result import Quantity, Result, in_base_units
from hiwater._wrapping import require_eager


def make_loop(
    function: Callable[..., object],
    arguments: tuple[object, ...],
    keywords: Mapping[str, object] | None = None,
) -> Callable[[int], None]:
    """Returns a function that calls `function` a given number of times."""
    named = dict(keywords or {})

    def with_keywords(times: int) -> None:
        for _ in repeat(None, times):
            function(*arguments, **named)

    def with_arguments(times: int) -> None:
        for _ in repeat(None, times):
            function(*arguments)

    def without_arguments(times: int, call: Callable[[], object] = function) -> None:
        # Unrolled four times, so that the loop's overhead is less than a call's.
        for _ in repeat(None, times >> 2):
            call()
            call()
            call()
            call()
        for _ in repeat(None, times & 3):
            call()

    loop = with_keywords if named else with_arguments if arguments else without_arguments
    # CPython specialises bytecode for its callee, so each loop needs its own code object.
    loop.__code__ = loop.__code__.replace()
    return loop


def with_wait(
    function: Callable[..., object], returns_jax: bool, queues: Sequence[Any] = ()
) -> Callable[..., object]:
    """Wraps `function` to wait for work that no stream timer sees: JAX's, or that on `queues`."""
    wait = _frameworks.make_waiter(returns_jax, for_streams=False)

    def call_and_wait(*arguments: object, **named: object) -> object:
        value = function(*arguments, **named)
        for queue in queues:
            queue.finish()
        return wait(value) if wait else value

    return call_and_wait if wait or queues else function


def name_of(function: Callable[..., object]) -> str:
    return getattr(function, "__qualname__", "function")


def benchmark(
    function: Callable[..., object],
    *arguments: object,
    name: str | None = None,
    params: Mapping[str, object] | None = None,
    queue: Any = None,
    time_limit: Quantity = "2s",
    iterations: int | None = None,
    warmup: int | None = None,
    cold: bool = False,
    **keywords: object,
) -> Result:
    """Calls `function(*arguments, **keywords)` until the median time is known.

    `params` label the result. Device time is taken on a pyopencl `queue`, or else on PyTorch's,
    CuPy's or RMM's stream. JAX's arrays are waited for if the function returns them.
    """
    if (iterations is not None and iterations < 1) or (warmup is not None and warmup < 0):
        raise ValueError("iterations must be 1 or more, and warmup 0 or more")
    seconds = in_base_units(time_limit, "seconds", "time_limit")
    labels = {str(key): str(value) for key, value in (params or {}).items()}
    if "cache" in labels:
        raise ValueError("params: 'cache' is hiwater's own, and tells hot from cold")
    queues: list[Any] = []
    may_use_opencl = queue is None and "pyopencl" in sys.modules
    if queue is None and warmup != 0 and (may_use_opencl or _frameworks.may_start_later()):
        # The first warm-up call shows which libraries and queues have to be waited for.
        with collect_used_queues() as queues:
            value = require_eager(function(*arguments, **keywords))
        returns_jax = _frameworks.holds_jax_arrays(value)
        _frameworks.synchronize()
        del value
        warmup, may_use_opencl = warmup and warmup - 1, False
    else:
        returns_jax = queue is None and bool(sys.modules.get("jax"))
    if any(check(function) for check in (isgeneratorfunction, iscoroutinefunction)):
        require_eager(function(*arguments, **keywords))
    api, handle = _frameworks.current_stream(queue)
    loop = make_loop(with_wait(function, returns_jax, queues), arguments, keywords)
    (data,) = json.loads(
        _core.benchmark(loop, api, handle, seconds, iterations, warmup, cold, False)
    )
    warning = ""
    if not api and _frameworks.current_stream(queue)[0]:
        warning = "a GPU library started meanwhile, so only launches were timed; give it a warm-up"
    elif may_use_opencl:
        warning = "with no warm-up and no queue=, only the launches of OpenCL work are timed"
    if warning:
        data["warnings"] = [*data.get("warnings", []), warning]
        data["metrics"]["time"]["incomplete"] = warning
    return Result(data | {"name": name or name_of(function), "params": labels | data["params"]})
