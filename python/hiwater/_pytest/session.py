"""Gathers the tests' figures in the main process, and reports and stores them at the end."""

from __future__ import annotations

import json
from typing import Any

import pytest

MAX_TESTS_SHOWN = 20


class Session:
    def __init__(self, config: pytest.Config) -> None:
        self.option = config.option
        self.results: list[dict[str, Any]] = []
        self.benchmarks: list[dict[str, Any]] = []
        self.errors: list[str] = []

    def pytest_runtest_logreport(self, report: Any) -> None:
        if result := getattr(report, "hiwater_result", None):
            self.results.append(result | {"status": "ok" if report.passed else report.outcome})
        if benchmark := getattr(report, "hiwater_benchmark", None):
            self.benchmarks.append(benchmark)

    @pytest.hookimpl(optionalhook=True)
    def pytest_benchmark_update_json(self, output_json: dict[str, Any]) -> None:
        ours = {b["id"]: b for b in self.benchmarks if b["gpu_rounds"]}
        keys = {"gpu_mem": "gpumem", "gpu_leaked_mem": "gpu_leaked_mem", "gpu_util": "gpuutil"}
        for saved in output_json["benchmarks"]:
            if benchmark := ours.get(saved["fullname"]):
                saved["stats"] |= {k: _value(benchmark, suffix) for k, suffix in keys.items()}
                saved["stats"] |= {key: benchmark[key] for key in ("host_mem", "gpu_rounds")}
                saved["options"]["gpu_max_rounds"] = self.option.benchmark_gpu_max_rounds

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        saves = self.option.hiwater_save and self.results
        exports = self.benchmarks and self.option.benchmark_asv_output_dir
        if not (saves or exports):
            return
        from hiwater import Error, Result, save
        from hiwater._pytest.asv import export

        try:
            if saves:
                save(*map(Result, self.results))
            if exports:
                export(self.benchmarks, self.option)
        except Error as error:
            self.errors.append(str(error))
            session.exitstatus = session.exitstatus or pytest.ExitCode.INTERNAL_ERROR

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if with_gpu := [b for b in self.benchmarks if b["gpu_rounds"]]:
            terminalreporter.write_sep("-", "benchmark: memory")
            terminalreporter.write(_gpu_table(with_gpu))
        if self.option.hiwater and self.results:
            terminalreporter.write_sep("=", "hiwater: the hungriest tests")
            terminalreporter.write(_top_memory_table(self.results))
        for error in self.errors:
            terminalreporter.write_line(f"hiwater: {error}", red=True)


def _value(benchmark: dict[str, Any], suffix: str) -> Any:
    return benchmark["figures"].get(suffix, {}).get("value")


def _gpu_table(benchmarks: list[dict[str, Any]]) -> str:
    from hiwater import _core

    def shown(value: float | None, unit: str) -> str:
        return "unknown" if value is None else _core.format_quantity(value, unit)

    rows = [["Name", "Mean", "Host mem", "GPU mem", "GPU Leaked mem", "GPU Rounds"]]
    reasons = []
    for benchmark in benchmarks:
        sizes = {"host_mem": benchmark["host_mem"]}
        sizes |= {suffix: _value(benchmark, suffix) for suffix in ("gpumem", "gpu_leaked_mem")}
        reasons += [benchmark["reasons"][key] for key, size in sizes.items() if size is None]
        rows.append(
            [
                _core.printable(benchmark["id"].partition("::")[2]),
                shown(_value(benchmark, "time"), "seconds"),
                *(shown(size, "bytes") for size in sizes.values()),
                str(benchmark["gpu_rounds"]),
            ]
        )
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ["  ".join([name.ljust(first), *map(str.rjust, rest, widths)]) for name, *rest in rows]
    lines += [f"unknown: {_core.printable(reason)}" for reason in dict.fromkeys(reasons)]
    return "\n".join(lines) + "\n"


def _top_memory_table(results: list[dict[str, Any]]) -> str:
    from hiwater import _core

    def memory_growth(result: dict[str, Any]) -> float:
        growths = (result["metrics"].get(name, {}) for name in ("host_growth", "gpu_growth"))
        return sum(growth.get("value") or 0 for growth in growths)

    shown = ("time", "host_peak", "host_growth", "gpu_peak", "gpu_growth")
    rows = [
        {
            "name": result["name"],
            "metrics": {k: v for k, v in result["metrics"].items() if k in shown},
        }
        for result in sorted(results, key=memory_growth, reverse=True)[:MAX_TESTS_SHOWN]
    ]
    return _core.table(json.dumps({"hiwater": 1, "results": rows}, ensure_ascii=False))
