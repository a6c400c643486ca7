"""The hooks that replace rapids-pytest-benchmark: its options, its fixture and its module."""

from __future__ import annotations

import importlib.util
import json
import sys
from collections.abc import Generator
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import pytest

from hiwater._pytest.fixture_names import setFixtureParamNames

RAPIDS = "rapids_pytest_benchmark"
GPU_COLUMNS = ["gpu_mem", "gpu_leaked_mem", "gpu_util", "gpu_rounds"]
ASV_KEYS = {
    "machineName",
    "cudaVer",
    "osType",
    "pythonVer",
    "commitRepo",
    "commitBranch",
    "commitHash",
    "commitTime",
    "gpuType",
    "cpuType",
    "arch",
    "ram",
    "gpuRam",
    "requirements",
}


def replace_rapids_plugin(plugins: pytest.PytestPluginManager) -> None:
    """Registers these hooks, unless the original plugin is active, whose options would clash."""
    if RAPIDS not in sys.modules and not importlib.util.find_spec(RAPIDS):
        # Fake the module, since suites that cannot import it fall back to the plain fixture.
        module = sys.modules[RAPIDS] = ModuleType(RAPIDS, "hiwater stands in for it.")
        vars(module).update(setFixtureParamNames=setFixtureParamNames, plugin=sys.modules[__name__])
        vars(module).update(__path__=[], __spec__=ModuleSpec(RAPIDS, None, is_package=True))
        sys.modules[f"{RAPIDS}.plugin"] = sys.modules[__name__]
    is_ours = sys.modules.get(f"{RAPIDS}.plugin") is sys.modules[__name__]
    if is_ours or plugins.is_blocked("rapids_benchmark"):
        plugins.register(sys.modules[__name__], "hiwater-benchmark")


def _asv_metadata(text: str) -> dict[str, Any]:
    try:
        metadata = dict(json.loads(text))
    except (ValueError, TypeError) as error:
        raise pytest.UsageError(f"--benchmark-asv-metadata is no JSON object: {error}") from None
    if unknown := metadata.keys() - ASV_KEYS:
        raise pytest.UsageError(
            f"--benchmark-asv-metadata: {unknown.pop()!r} is not among {sorted(ASV_KEYS)}"
        )
    return metadata


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("hiwater").addoption
    add(
        "--benchmark-gpu-device",
        action="append",
        default=[],
        metavar="N",
        help="the GPUs to name in ASV",
    )
    add("--benchmark-gpu-max-rounds", type=int, default=1, metavar="N", help="calls for GPU memory")
    add("--benchmark-gpu-disable", action="store_true", help="timing only")
    add("--benchmark-custom-metrics-disable", action="store_true", help="leave out addMetric's")
    add("--benchmark-asv-output-dir", metavar="DIR", help="add the results to this ASV folder")
    add(
        "--benchmark-asv-metadata", type=_asv_metadata, default={}, metavar="JSON", help="overrides"
    )
    try:
        # The only pytest-benchmark internal we touch: old pytest.ini files name the GPU columns.
        from pytest_benchmark.utils import ALLOWED_COLUMNS

        ALLOWED_COLUMNS.extend(name for name in GPU_COLUMNS if name not in ALLOWED_COLUMNS)
    except (ImportError, AttributeError):
        pass


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    if columns := getattr(config.option, "benchmark_columns", None):
        config.option.benchmark_columns = [c for c in columns if c not in GPU_COLUMNS] or ["mean"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Adds "benchmark" to the fixture names, which --benchmark-only and --benchmark-skip check."""
    for item in items if hasattr(config.option, "benchmark_only") else []:
        names = getattr(item, "fixturenames", [])
        if "gpubenchmark" in names and "benchmark" not in names:
            names.append("benchmark")


@pytest.fixture
def gpubenchmark(request: pytest.FixtureRequest) -> Any:
    """pytest-benchmark's `benchmark`, with GPU memory, leaks and custom metrics."""
    from hiwater._pytest.gpubenchmark import GpuBenchmark

    try:
        return GpuBenchmark(request.getfixturevalue("benchmark"), request.config)
    except pytest.FixtureLookupError:
        pytest.fail(
            "gpubenchmark needs pytest-benchmark: pip install pytest-benchmark", pytrace=False
        )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, Any, Any]:
    report = yield
    if call.when != "call":
        return report
    fixtures = getattr(item, "funcargs", {})
    fixture = fixtures.get("gpubenchmark") or (
        item.config.option.benchmark_asv_output_dir and fixtures.get("benchmark")
    )
    if report.passed and getattr(fixture, "stats", None):
        from hiwater._pytest.gpubenchmark import figures_of

        report.hiwater_benchmark = figures_of(item, fixture)
    return report
