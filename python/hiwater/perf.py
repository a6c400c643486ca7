"""Micro-benchmark classes that replace cupy_perf. They need no GPU."""

from __future__ import annotations

import argparse
import cProfile
import functools
import inspect
import json
import math
import statistics
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import Any

from hiwater import _core, _frameworks
from hiwater._benchmark import make_loop
from hiwater._records import Record, save
from hiwater._result import Result

__all__ = [
    "PerfCase",
    "PerfCaseResult",
    "PerfCases",
    "attr",
    "get_line_profiler",
    "get_profiler",
    "run",
]


@functools.cache
def get_profiler() -> cProfile.Profile:
    return cProfile.Profile()


@functools.cache
def get_line_profiler() -> Any:
    return import_module("line_profiler").LineProfiler()


class PerfCase:
    def __init__(self, func: Callable[..., object]) -> None:
        self.func = func
        self.n = 10000
        self.n_warmup = 10
        self.skip = False
        self.exclude_others = False


def attr(**options: Any) -> Callable[[Callable[..., object] | PerfCase], PerfCase]:
    """Sets a case's `n`, `n_warmup`, `skip`, `exclude_others` or any other key. May be stacked."""

    def decorate(target: Callable[..., object] | PerfCase) -> PerfCase:
        case = target if isinstance(target, PerfCase) else PerfCase(target)
        vars(case).update(options)
        return case

    return decorate


def _selected_cases(members: Iterable[tuple[str, Any]]) -> list[tuple[str, PerfCase]]:
    cases = [(name, attr()(member)) for name, member in members]
    cases = [(name, case) for name, case in cases if not case.skip]
    return [(name, case) for name, case in cases if case.exclude_others] or cases


def _bound(function: Any, suite: PerfCases) -> Callable[[], object]:
    """Passes the suite as the first argument if the function is a method or requires one."""
    if isinstance(function, classmethod | staticmethod):
        function = function.__get__(suite, type(suite))
    if inspect.isfunction(function):
        parameters = inspect.signature(function).parameters.values()
        is_a_method = any(
            function is getattr(m, "func", m) for m in _members_of(type(suite)).values()
        )
        if is_a_method or any(
            p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters
        ):
            return functools.partial(function, suite)
    return functools.partial(function)


def _members_of(suite: type) -> dict[str, Any]:
    """The class's attributes in source order, with those of base classes first."""
    members: dict[str, Any] = {}
    for owner in reversed(suite.__mro__):
        members |= vars(owner)
    return members


class PerfCaseResult:
    """`ts` is a 2 × n array of seconds: host times, then device times (NaN with no device)."""

    def __init__(self, name: str, ts: Any) -> None:
        self.name = name
        self.ts = ts

    def _summarize_row(self, row: int, summary: Callable[[Sequence[float]], float]) -> float:
        times = [float(time) for time in self.ts[row]]
        return math.nan if math.isnan(times[0]) else summary(times)

    def cpu_min(self) -> float:
        return self._summarize_row(0, min)

    def cpu_mean(self) -> float:
        return self._summarize_row(0, statistics.fmean)

    def cpu_std(self) -> float:
        return self._summarize_row(0, statistics.pstdev)

    def gpu_min(self) -> float:
        return self._summarize_row(1, min)

    def gpu_mean(self) -> float:
        return self._summarize_row(1, statistics.fmean)

    def gpu_std(self) -> float:
        return self._summarize_row(1, statistics.pstdev)

    def to_str(self, show_gpu: bool = False) -> str:
        sides = [(self.cpu_mean(), self.cpu_std(), self.cpu_min())]
        if show_gpu:
            sides.append((self.gpu_mean(), self.gpu_std(), self.gpu_min()))
        form = "{:9.3f} us   +/-{:6.3f} (min:{:9.3f}) us"
        figures = (form.format(*(1e6 * seconds for seconds in side)) for side in sides)
        return f"{self.name:<20}: " + "  ".join(figures)

    def __str__(self) -> str:
        return self.to_str(show_gpu=True)


class PerfCases:
    """Methods named perf_* are cases. Under pyopencl, set `queue`."""

    enable_profiler = False
    enable_line_profiler = False
    queue: Any = None

    def setUp(self) -> None: ...

    def tearDown(self) -> None: ...

    def get_cases(self) -> Iterator[tuple[str, PerfCase]]:
        yield from _selected_cases(
            (name.removeprefix("perf_"), member)
            for name, member in (_members_of(type(self)) | vars(self)).items()
            if name.startswith("perf_")
            and (isinstance(member, PerfCase | classmethod) or callable(member))
        )

    def _time(self, case: PerfCase) -> Result:
        if case.n < 1:
            raise ValueError("n must be 1 or more")
        loop = make_loop(_bound(case.func, self), ())
        loop(case.n_warmup)
        api, handle = _frameworks.current_stream(self.queue)
        with ExitStack() as profilers:
            if self.enable_line_profiler:
                profilers.enter_context(get_line_profiler())
            if self.enable_profiler:
                profilers.enter_context(get_profiler())
            answer = _core.benchmark(loop, api, handle, 1, case.n, 0, False, True)
        return Result(json.loads(answer)[0])

    def _results(self) -> Iterator[tuple[PerfCaseResult, Result]]:
        for name, case in _selected_cases(self.get_cases()):  # An override may yield anything.
            self.setUp()
            try:
                result = self._time(case)
            finally:
                self.tearDown()
            result.data["name"] = f"{type(self).__name__}.{name}"
            host = result.samples("launch_time") or result.samples("time")
            yield (
                PerfCaseResult(
                    name, _as_array([host, result.samples("gpu_time") or [math.nan] * len(host)])
                ),
                result,
            )

    def run(self) -> list[PerfCaseResult]:
        """Prints a line for each case, and returns their results."""
        return [case_result for case_result, _ in _run_and_print(self, _options().show_gpu)]


def _as_array(rows: list[list[float]]) -> Any:
    try:
        return import_module("numpy").array(rows)
    except ImportError:
        return rows


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--show-gpu", action="store_true", help="add the device's figures")
    parser.add_argument("--json", metavar="FILE", help="write the record")
    parser.add_argument("--save", action="store_true", help="add it to the history")
    return parser.parse_known_args()[0]


def _run_and_print(cases: PerfCases, show_gpu: bool) -> Iterator[tuple[PerfCaseResult, Result]]:
    for case_result, result in cases._results():
        print(case_result.to_str(show_gpu), flush=True)
        yield case_result, result


def run(module_name: str) -> None:
    """Runs the public subclasses of `PerfCases` in a module, in source order."""
    options = _options()
    results = []
    for name, member in list(
        vars(sys.modules.get(module_name) or import_module(module_name)).items()
    ):
        is_suite = isinstance(member, type) and issubclass(member, PerfCases)
        if is_suite and member is not PerfCases and not name.startswith("_"):
            results += [result for _, result in _run_and_print(member(), options.show_gpu)]
    if options.json == "-":
        print(Record.of(*results).to_json())
    elif options.json:
        Path(options.json).write_text(Record.of(*results).to_json() + "\n")
    if options.save:
        save(*results)
