"""Time, peak memory and leaks of GPU and CPU code."""

TYPE_CHECKING = False  # Importing `typing` would take longer than the rest of this file.
if TYPE_CHECKING:
    from hiwater._answers import Changes, Comparison, Report
    from hiwater._benchmark import benchmark
    from hiwater._command import run
    from hiwater._core import Error
    from hiwater._devices import Device, devices
    from hiwater._leaks import LeakCheck, check_leaks
    from hiwater._measure import Measurement, measure
    from hiwater._phase import phase
    from hiwater._records import Record, history, load, rows, save
    from hiwater._result import Result
    from hiwater._verdicts import changes, check, compare, report
    from hiwater._versus import versus
    from hiwater._why import Explanation, why

__all__ = [
    "Changes",
    "Comparison",
    "Device",
    "Error",
    "Explanation",
    "LeakCheck",
    "Measurement",
    "Record",
    "Report",
    "Result",
    "benchmark",
    "changes",
    "check",
    "check_leaks",
    "compare",
    "devices",
    "history",
    "load",
    "measure",
    "phase",
    "report",
    "rows",
    "run",
    "save",
    "versus",
    "why",
]

_NAMES_BY_MODULE = {
    "_answers": ("Changes", "Comparison", "Report"),
    "_benchmark": ("benchmark",),
    "_command": ("run",),
    "_core": ("Error",),
    "_devices": ("Device", "devices"),
    "_leaks": ("LeakCheck", "check_leaks"),
    "_measure": ("Measurement", "measure"),
    "_phase": ("phase",),
    "_records": ("Record", "history", "load", "rows", "save"),
    "_result": ("Result",),
    "_verdicts": ("changes", "check", "compare", "report"),
    "_versus": ("versus",),
    "_why": ("Explanation", "why"),
}


def __getattr__(name: str) -> object:
    """Imports each name at its first use, since pytest imports this package in every session."""
    from importlib import import_module

    if name in ("compat", "perf"):
        return import_module(f"hiwater.{name}")
    if name == "__version__":
        return import_module("hiwater._core").version
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            globals()[name] = getattr(import_module(f"hiwater.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'hiwater' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "compat", "perf"]
