"""asvdb's two record classes."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any


@dataclass
class BenchmarkInfo:
    machineName: str = ""
    cudaVer: str = ""
    osType: str = ""
    pythonVer: str = ""
    commitHash: str = ""
    commitTime: int | str = 0
    branch: str = ""
    gpuType: str = ""
    cpuType: str = ""
    arch: str = ""
    ram: str = ""
    gpuRam: str = ""
    requirements: Any = None

    def __post_init__(self) -> None:
        self.commitTime = int(self.commitTime)
        self.requirements = self.requirements or {}


@dataclass
class BenchmarkResult:
    funcName: str
    result: float | None
    argNameValuePairs: Any = None
    unit: str | None = None

    def __post_init__(self) -> None:
        pairs = self.argNameValuePairs or ()
        self.argNameValuePairs = [
            (name, "NaN" if value is None else str(value)) for name, value in pairs
        ]
        self.unit = self.unit or "seconds"


BenchmarkInfoKeys = {field.name for field in fields(BenchmarkInfo)}
BenchmarkResultKeys = {field.name for field in fields(BenchmarkResult)}
