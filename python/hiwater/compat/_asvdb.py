"""A replacement for asvdb's `ASVDb`.

It writes asvdb's layout, the only one that older scripts which share the folder can read. The
native core provides the lock and the atomic writes.
"""

from __future__ import annotations

import itertools
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from hiwater import _core
from hiwater._result import Json
from hiwater.compat._asvdb_rows import BenchmarkInfo, BenchmarkResult

_MACHINE_KEYS = {
    "arch": "arch",
    "cpu": "cpuType",
    "gpu": "gpuType",
    "machine": "machineName",
    "ram": "ram",
    "gpuRam": "gpuRam",
}
_PARAM_KEYS = {
    "gpu": "gpuType",
    "cuda": "cudaVer",
    "machine": "machineName",
    "os": "osType",
    "python": "pythonVer",
}


def _read(path: Path) -> Json:
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def _as_file_name(text: str) -> str:
    return text.replace("/", "_") if text.strip(".") else f"_{text}"


def _cells(params: list[list[str]], values: Any) -> dict[tuple[str, ...], Any]:
    """Maps each combination of parameter values to its result, in ASV's order."""
    values = values if isinstance(values, list) else itertools.repeat(values)
    return dict(zip(itertools.product(*params), values, strict=False))


def _extend(params: list[list[str]], values: tuple[str, ...]) -> None:
    for known, value in zip(params, values, strict=True):
        known += [] if value in known else [value]


def _merge(result: BenchmarkResult, listed: Json, results: Json) -> None:
    """Adds a result to the content of benchmarks.json (`listed`) and of a results file."""
    name, values = result.funcName, tuple(value for _, value in result.argNameValuePairs)
    names = [key for key, _ in result.argNameValuePairs]
    fresh = {"code": name, "name": name, "param_names": names, "params": [[] for _ in values]}
    benchmark = listed.setdefault(name, fresh | {"timeout": 60, "type": "time", "version": 2})
    if name == "version" or len(benchmark["param_names"]) != len(values):
        raise ValueError(f"{name} cannot be stored with {len(values)} parameters")
    benchmark["unit"] = result.unit
    _extend(benchmark["params"], values)
    entry = results.setdefault(name, {"params": [[] for _ in values], "result": []})
    cells = _cells(entry["params"], entry["result"]) | {values: result.result}
    _extend(entry["params"], values)
    entry["result"] = [cells.get(key) for key in itertools.product(*entry["params"])]


class ASVDb:
    confFileName = "asv.conf.json"
    defaultResultsDirName = "results"
    defaultHtmlDirName = "html"
    defaultConfVersion = 1
    benchmarksFileName = "benchmarks.json"
    machineFileName = "machine.json"
    lockfilePrefix = ".asvdbLOCK"
    lockfileTimeout = 5

    def __init__(
        self,
        dbDir: str | os.PathLike[str],
        repo: str | None = None,
        branches: list[str] | None = None,
        projectName: str | None = None,
        commitUrl: str | None = None,
    ) -> None:
        self.dbDir = os.fspath(dbDir)
        if self.dbDir.startswith("s3:"):
            raise ValueError(
                "S3 is not supported; use a local folder, and copy it with `aws s3 sync`"
            )
        self.repo, self.branches = repo, branches
        self.projectName, self.commitUrl = projectName, commitUrl
        self.resultsDirName, self.htmlDirName = self.defaultResultsDirName, self.defaultHtmlDirName

    @property
    def confFilePath(self) -> str:
        return os.path.join(self.dbDir, self.confFileName)

    @property
    def resultsDirPath(self) -> str:
        return os.path.join(self.dbDir, self.resultsDirName)

    @property
    def benchmarksFilePath(self) -> str:
        return os.path.join(self.resultsDirPath, self.benchmarksFileName)

    def loadConfFile(self) -> None:
        conf = json.loads(Path(self.confFilePath).read_bytes())
        self.repo, self.branches = conf.get("repo"), conf.get("branches", [])
        self.projectName, self.commitUrl = conf.get("project"), conf.get("show_commit_url")
        self.resultsDirName = conf.get("results_dir", self.defaultResultsDirName)
        self.htmlDirName = conf.get("html_dir", self.defaultHtmlDirName)

    def updateConfFile(self) -> None:
        Path(self.dbDir).mkdir(exist_ok=True)
        _core.with_asv_lock(
            self.dbDir, lambda: self._write({Path(self.confFilePath): self._conf()})
        )

    def addResult(self, benchmarkInfo: BenchmarkInfo, benchmarkResult: BenchmarkResult) -> None:
        self.addResults(benchmarkInfo, [benchmarkResult])

    def addResults(
        self, benchmarkInfo: BenchmarkInfo, benchmarkResultList: Iterable[BenchmarkResult]
    ) -> None:
        if benchmarkInfo.branch and benchmarkInfo.branch not in (self.branches or []):
            self.branches = [*(self.branches or []), benchmarkInfo.branch]
        Path(self.dbDir).mkdir(exist_ok=True)
        _core.with_asv_lock(self.dbDir, lambda: self._add(benchmarkInfo, benchmarkResultList))

    def getInfo(self) -> list[BenchmarkInfo]:
        return [info for info, _ in self._files()]

    def getResults(
        self, filterInfoObjList: list[BenchmarkInfo] | None = None
    ) -> list[tuple[BenchmarkInfo, list[BenchmarkResult]]]:
        listed = json.loads(Path(self.benchmarksFilePath).read_bytes())
        return [
            (info, list(self._results_in(file, listed)))
            for info, file in self._files()
            if not filterInfoObjList or info in filterInfoObjList
        ]

    def _conf(self) -> Json:
        if self.repo is None:
            raise AttributeError("repo must be set before anything is written")
        conf = _read(Path(self.confFilePath))
        bare = _core.without_credentials(self.repo).removesuffix(".git")
        return conf | {
            "repo": self.repo if os.path.isdir(self.repo) else f"{bare}.git",
            "branches": list(dict.fromkeys([*conf.get("branches", []), *(self.branches or [])])),
            "version": self.defaultConfVersion,
            "project": self.projectName or bare.rstrip("/").rpartition("/")[2],
            "show_commit_url": self.commitUrl or f"{bare.rstrip('/')}/commit/",
        }

    def _write(self, files: dict[Path, Json]) -> None:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            _core.write_file(str(path), json.dumps(content, indent=2), self.dbDir)

    def _add(self, info: BenchmarkInfo, results: Iterable[BenchmarkResult]) -> None:
        folder = Path(self.resultsDirPath, _as_file_name(info.machineName))
        name = f"{info.commitHash}-python{info.pythonVer}-cuda{info.cudaVer}-{info.osType}.json"
        path, listing = folder / _as_file_name(name), Path(self.benchmarksFilePath)
        listed, merged = _read(listing), _read(path).get("results", {})
        for result in results:
            _merge(result, listed, merged)
        machine = {key: getattr(info, field) for key, field in _MACHINE_KEYS.items()}
        file = {
            "params": {key: getattr(info, field) for key, field in _PARAM_KEYS.items()},
            "requirements": info.requirements,
            "results": merged,
            "commit_hash": info.commitHash,
            "branch": info.branch,
            "date": int(info.commitTime),
            "python": info.pythonVer,
            "version": 1,
        }
        self._write(
            {
                Path(self.confFilePath): self._conf(),
                listing: listed | {"version": 2},
                folder / self.machineFileName: machine | {"version": 1},
                path: file,
            }
        )

    def _files(self) -> Iterator[tuple[BenchmarkInfo, Json]]:
        """No lock is taken, so that a read-only folder can be read."""
        if not os.path.isdir(self.dbDir):
            raise FileNotFoundError(f"{self.dbDir} is no folder")
        for machine_file in sorted(Path(self.resultsDirPath).glob(f"*/{self.machineFileName}")):
            machine = _read(machine_file)
            for path in sorted(set(machine_file.parent.glob("*.json")) - {machine_file}):
                file = _read(path)
                facts = {field: machine.get(key, "") for key, field in _MACHINE_KEYS.items()}
                facts |= {field: file["params"].get(key, "") for key, field in _PARAM_KEYS.items()}
                commit = {"commitHash": file["commit_hash"], "commitTime": file["date"]}
                yield (
                    BenchmarkInfo(
                        **facts,
                        **commit,
                        branch=file.get("branch", ""),
                        requirements=file.get("requirements"),
                    ),
                    file,
                )

    @staticmethod
    def _results_in(file: Json, listed: Json) -> Iterator[BenchmarkResult]:
        for name, entry in file["results"].items():
            if name not in listed:
                print(f"WARNING: {name} is not in benchmarks.json, and is passed over")
                continue
            if isinstance(entry, list):
                entry = dict(zip(file["result_columns"], entry, strict=False))
            row = entry if isinstance(entry, dict) else {"result": entry}
            for values, value in _cells(row.get("params") or [], row.get("result")).items():
                pairs = zip(listed[name]["param_names"], values, strict=False)
                yield BenchmarkResult(name, value, pairs, listed[name].get("unit"))
