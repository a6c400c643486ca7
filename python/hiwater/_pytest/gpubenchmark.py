"""The `gpubenchmark` fixture. pytest-benchmark does the timing, and extra calls measure memory."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from hiwater import _core, _frameworks
from hiwater._leaks import check_leaks
from hiwater._measure import measure
from hiwater._pytest.fixture_names import params_of
from hiwater._result import Json


class GpuBenchmark:
    def __init__(self, benchmark: Any, config: Any) -> None:
        vars(self).update(
            _benchmark=benchmark, _options=config.option, _custom=[], figures={}, reasons={}
        )

    def __getattr__(self, name: str) -> Any:
        return getattr(self._benchmark, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._benchmark, name, value)

    def addMetric(
        self, metric_callable: Callable[[Any], float], metric_name: str, metric_unit_string: str
    ) -> None:
        self._custom.append((metric_callable, metric_name, metric_unit_string))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """The first argument is `function_to_benchmark`, and the rest are passed to it."""
        if not args and "function_to_benchmark" not in kwargs:
            raise TypeError("give function_to_benchmark")
        function_to_benchmark = args[0] if args else kwargs.pop("function_to_benchmark")
        args = args[1:]
        value = self._benchmark(_with_gpu_wait(function_to_benchmark), *args, **kwargs)
        self._measure_memory(value, function_to_benchmark, lambda: (args, kwargs))
        return value

    def pedantic(
        self,
        target: Callable[..., Any],
        args: Any = (),
        kwargs: Any = None,
        setup: Any = None,
        **options: Any,
    ) -> Any:
        value = self._benchmark.pedantic(_with_gpu_wait(target), args, kwargs, setup, **options)
        self._measure_memory(
            value,
            target,
            lambda: (setup and setup()) or (args, kwargs or {}),
            options.get("teardown"),
        )
        return value

    def _measure_memory(
        self,
        value: object,
        function: Callable[..., Any],
        prepare: Callable[[], Any],
        teardown: Any = None,
    ) -> None:
        if not self._benchmark.enabled:
            return
        rounds = (
            0 if self._options.benchmark_gpu_disable else self._options.benchmark_gpu_max_rounds
        )
        for _ in range(rounds):
            args, kwargs = prepare()
            _core.return_freed_memory()
            with (
                check_leaks(settle="0.2s")._after_warm_up() as leaks,
                measure(gpu_interval="1ms") as m,
            ):
                function(*args, **kwargs)
            if teardown:
                teardown(*args, **kwargs)
            peak = m.gpu_growth if m.allocator_peak is None else m.allocator_peak
            self._keep_highest("gpumem", "bytes", peak)
            self._keep_highest("gpu_leaked_mem", "bytes", leaks.leaked)
            self._keep_highest("gpuutil", "percent", m.gpu_util_peak)
            self.reasons.update(
                host_mem=m.why("host_growth"),
                gpumem=m.why("gpu_growth"),
                gpu_leaked_mem=leaks.explanation.removeprefix("could not tell: "),
            )
            # Kept out of `figures`, each of which becomes a series in ASV.
            if m.host_growth is not None:
                vars(self)["host_mem"] = max(m.host_growth, vars(self).get("host_mem", 0))
        if not self._options.benchmark_custom_metrics_disable:
            for compute, name, unit in self._custom:
                self._keep_highest(name, unit, float(compute(value)))
        vars(self)["gpu_rounds"] = rounds

    def _keep_highest(self, suffix: str, unit: str, value: float | None) -> None:
        if value is not None:
            highest = max(value, self.figures.get(suffix, {}).get("value", value))
            self.figures[suffix] = {"unit": unit, "value": highest}


def _with_gpu_wait(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps `function` to wait for its GPU work, or only the launch would be timed."""
    if not _frameworks.imported():
        return function
    is_first, wait = True, None

    def call_and_wait(*args: Any, **kwargs: Any) -> Any:
        nonlocal is_first, wait
        value = function(*args, **kwargs)
        if is_first:  # The first call may start a library.
            is_first = False
            wait = _frameworks.make_waiter(_frameworks.holds_jax_arrays(value), for_streams=True)
        return wait(value) if wait else value

    return call_and_wait


def figures_of(item: Any, fixture: Any) -> Json:
    """One test's figures, by their suffix in ASV."""
    stats = fixture.stats.stats
    time = {"unit": "seconds", "value": stats.mean, "samples": list(stats.data)}
    return {
        "id": item.nodeid,
        "params": params_of(item),
        "figures": {"time": time} | getattr(fixture, "figures", {}),
        "host_mem": getattr(fixture, "host_mem", None),
        "reasons": getattr(fixture, "reasons", {}),
        "gpu_rounds": getattr(fixture, "gpu_rounds", 0),
    }
