"""Exports a session's benchmarks to ASV, under the names that rapids-pytest-benchmark used."""

from __future__ import annotations

import json
import math
import sys
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from hiwater import _core
from hiwater._devices import devices
from hiwater._result import Json

_MACHINE_METADATA_KEYS = {
    "machine": "machineName",
    "os": "osType",
    "cuda": "cudaVer",
    "gpu": "gpuType",
    "ram": "ram",
    "gpuRam": "gpuRam",
}


def _asv_name(test_id: str) -> str:
    return test_id.partition("[")[0].replace(".py::", ".").replace("::", ".").replace("/", ".")


def _gpu_names(chosen: list[str]) -> list[str]:
    numbers = [number.strip() for listed in chosen for number in listed.split(",")]
    return [gpu.name for index, gpu in enumerate(devices()) if not numbers or str(index) in numbers]


def _context(given: Json, chosen_gpus: list[str]) -> Json:
    """A record's machine and commit. Git and the drivers are asked only for what `given` lacks."""
    record: Json = json.loads(
        _core.new_record(False, not {"commitHash", "commitTime"} <= given.keys())
    )
    commit = record["commit"] or {}
    commit |= {"hash": given["commitHash"]} if "commitHash" in given else {}
    if "commitTime" in given:
        commit["time"] = datetime.fromtimestamp(
            int(given["commitTime"]) / 1000, timezone.utc
        ).isoformat()
    if "hash" not in commit:
        raise _core.Error("ASV needs a commit: use git, or commitHash in --benchmark-asv-metadata")
    fields = {"name": "machineName", "os": "osType", "cpu": "cpuType", "arch": "arch"}
    record["machine"] |= {field: given[key] for field, key in fields.items() if key in given}
    record["machine"]["gpus"] = (
        [given["gpuType"]] if "gpuType" in given else _gpu_names(chosen_gpus)
    )
    requirements = given.get("requirements") or {}
    record["environment"] = {
        "python": given.get("pythonVer", "{}.{}".format(*sys.version_info)),
        **({"cuda": given["cudaVer"]} if "cudaVer" in given else {}),
        **(json.loads(requirements) if isinstance(requirements, str) else requirements),
    }
    return record | {"commit": commit}


def export(benchmarks: list[Json], option: Any) -> None:
    given = option.benchmark_asv_metadata
    record = _context(given, option.benchmark_gpu_device)
    record["results"] = [
        {
            "name": f"{_asv_name(b['id'])}_{suffix}",
            "params": b["params"],
            "metrics": {"value": figure},
        }
        for b in benchmarks
        for suffix, figure in b["figures"].items()
        if math.isfinite(figure["value"])
    ]
    repository = given.get("commitRepo", record["commit"].get("remote", ""))
    branch = given.get("commitBranch", record["commit"].get("branch", "HEAD"))
    project = Path(repository or Path.cwd()).name.removesuffix(".git")
    stated = {"python": record["environment"]["python"], "ram": record["machine"].get("memory", "")}
    stated |= {name: given[key] for name, key in _MACHINE_METADATA_KEYS.items() if key in given}
    _core.export_to_asv(
        json.dumps(record, ensure_ascii=False),
        option.benchmark_asv_output_dir,
        project,
        repository,
        branch,
        json.dumps({"stated": stated}, ensure_ascii=False),
    )
