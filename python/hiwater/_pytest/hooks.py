"""The pytest plugin's hooks. The native core is loaded only when a test or an option needs it."""

from __future__ import annotations

import gc
from collections.abc import Generator
from contextlib import ExitStack
from typing import Any, Literal

import pytest

from hiwater._pytest import benchmark_plugin

_FIGURES = pytest.StashKey[dict[str, Any]]()
# Which run of a `hiwater_no_leaks` test this is, and whether that run has asked for the next.
_RUN = pytest.StashKey[Literal["first", "second", "for lines"]]()
_WANTS_ANOTHER_RUN = pytest.StashKey[bool]()
_LEAK = pytest.StashKey[str]()

# For each metric, the profile that explains it, and that table's heading.
_HOST_TABLES = {
    "host_peak": ("host", "At the host peak"),
    "host_growth": ("host_growth", "At the host peak, beyond what the test began with"),
}


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    add = parser.getgroup("hiwater").addoption
    add("--hiwater", action="store_true", help="list the tests that need the most memory")
    add("--hiwater-save", action="store_true", help="add each test's figures to the history")
    add("--hiwater-why", action="store_true", help="name the lines of a test that breaks a limit")
    benchmark_plugin.replace_rapids_plugin(pluginmanager)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "hiwater_limit(METRIC=VALUE): fail if the test exceeds it")
    config.addinivalue_line("markers", "hiwater_no_leaks(tolerance=0, host=False): fail on a leak")
    if not hasattr(config, "workerinput"):
        from hiwater._pytest.session import Session

        config.pluginmanager.register(Session(config), "hiwater-session")


def _limits_of(item: pytest.Item) -> dict[str, float]:
    """The marker nearest to the test wins."""
    limits: dict[str, float] = {}
    for marker in item.iter_markers("hiwater_limit"):
        from hiwater import _core
        from hiwater._result import UNITS, in_base_units

        known = _core.limitable_metrics()
        if marker.args or not marker.kwargs or marker.kwargs.keys() - known:
            pytest.fail(f"hiwater_limit takes METRIC=VALUE, of {', '.join(known)}", pytrace=False)
        for metric, value in marker.kwargs.items():
            limits.setdefault(
                metric, in_base_units(value, UNITS[metric], f"hiwater_limit({metric})")
            )
    return limits


def _enforce(limits: dict[str, float], figures: Any, start_up: Any) -> None:
    from hiwater import _core
    from hiwater._result import record_line

    line = record_line(figures)
    for metric, limit in limits.items():
        breach = _core.breach_of_limit(line, metric, limit)
        if breach and metric == "host_growth" and (bytes_ := start_up.share_of_peak(line)):
            if not _core.breach_of_limit(line, metric, limit + bytes_):
                continue
            breach += f"; only {bytes_ / 2**20:.1f} MiB of it is imports and libraries"
        if breach and metric in _HOST_TABLES:
            lines = _core.explanation(line, *_HOST_TABLES[metric]).rstrip()
            breach += f"\n{lines or '--hiwater-why names the lines that hold it'}"
        if breach:
            pytest.fail(breach, pytrace=False)


def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
    """Runs a `hiwater_no_leaks` test again if its growth may be one-time initialisation.

    The first test to use a GPU allocates the context and loads kernels. Only a leak grows twice.
    A test that leaks host memory is then run under the profiler, which would disturb the check.
    """
    if not item.get_closest_marker("hiwater_no_leaks"):
        return None
    from _pytest.runner import runtestprotocol

    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    runs: tuple[Literal["first", "second", "for lines"], ...] = ("first", "second", "for lines")
    for run in runs:
        item.stash[_RUN], item.stash[_WANTS_ANOTHER_RUN] = run, False
        reports = runtestprotocol(item, log=False, nextitem=nextitem)
        if not item.stash[_WANTS_ANOTHER_RUN] or not all(report.passed for report in reports):
            break
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def _fail_with_lines(item: pytest.Item) -> Generator[None, None, None]:
    from hiwater import _core
    from hiwater._result import record_line
    from hiwater._why import why

    with why(name=item.nodeid) as profile:
        yield
        gc.collect()
    lines = _core.explanation(record_line(profile), "host_kept", "Still held after the test")
    pytest.fail(f"{item.stash[_LEAK]}\n{lines.rstrip()}", pytrace=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    limits, no_leaks = _limits_of(item), item.get_closest_marker("hiwater_no_leaks")
    if not (limits or no_leaks or item.config.option.hiwater or item.config.option.hiwater_save):
        return (yield)
    run = item.stash.get(_RUN, None)
    if run == "for lines":
        return (yield from _fail_with_lines(item))
    from hiwater import _core
    from hiwater._imports import observing_imports
    from hiwater._leaks import check_leaks
    from hiwater._measure import measure
    from hiwater._why import why

    explains = item.config.option.hiwater_why and limits.keys() & {"host_peak", "host_growth"}
    figures = why(name=item.nodeid) if explains else measure(item.nodeid)
    leaks = check_leaks(**no_leaks.kwargs) if no_leaks else None
    # Either this is the second run, or another plugin runs the tests and there will be no rerun.
    if leaks is not None and run != "first":
        leaks._after_warm_up()
    start_up = _core.StartUpGrowth() if "host_growth" in limits else None
    try:
        with ExitStack() as checks:
            if leaks is not None:
                checks.enter_context(leaks)
            _core.return_freed_memory()
            checks.enter_context(figures)
            if start_up is not None:
                start_up.start_clock()
                checks.enter_context(observing_imports(start_up))
            yield
    finally:
        # Timelines are left out: for thousands of tests, they would dominate the history's size.
        item.stash[_FIGURES] = {k: v for k, v in figures.data.items() if k != "timeline"}
    _enforce(limits, figures, start_up)
    if leaks is None:
        return
    if leaks._only_driver_grew or (leaks._host_leaks and run is not None):
        item.stash[_LEAK], item.stash[_WANTS_ANOTHER_RUN] = leaks.explanation, True
    elif not leaks.passed:
        prefix = "" if leaks._includes_host else "GPU memory: "
        pytest.fail(prefix + leaks.explanation, pytrace=False)


def _per_call_result(result: dict[str, Any], benchmark: Any) -> dict[str, Any]:
    """Reports one call's time, since a benchmark's loop runs equally long for any function."""
    if not benchmark:
        return result
    cumulative = ("time", "cpu_time", "gpu_energy")
    metrics = {name: figure for name, figure in result["metrics"].items() if name not in cumulative}
    time = {"unit": "seconds", "value": benchmark.stats.median}
    return result | {"metrics": {"time": time} | metrics}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, Any, Any]:
    """Puts the figures on the report, which is all that reaches the main process under xdist."""
    report = yield
    if call.when != "call":
        return report
    fixtures = getattr(item, "funcargs", {})
    if _FIGURES in item.stash:
        timed = fixtures.get("gpubenchmark") or fixtures.get("benchmark")
        report.hiwater_result = _per_call_result(
            item.stash[_FIGURES], getattr(timed, "stats", None)
        )
    return report
