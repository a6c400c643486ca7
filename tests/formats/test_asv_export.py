"""Exports, as the real asv reads them."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hiwater.compat import ASVDb, BenchmarkInfo, BenchmarkResult
from tests.support.git import commit, git
from tests.support.program import HIWATER, hiwater, wait_until
from tests.support.records import SAMPLES, load_json, record, results_in, show, store, value_of
from tests.support.sysfs import put


def asv(*arguments):
    env = os.environ | {"HOME": os.getcwd()}
    done = subprocess.run(
        [sys.executable, "-m", "asv", *arguments],
        cwd="out",
        env=env,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def export():
    outcome = hiwater("export", "--asv", "out")
    assert outcome.status == 0, outcome.err


def graph(name):
    (path,) = (p for p in Path("out/html/graphs").rglob(f"{name}.json") if "summary" not in p.parts)
    return [values for _, values in load_json(path)]


def test_asv_publishes_compares_and_shows_our_export():
    base, new = commit("2026-01-01T00:00:00Z"), commit("2026-01-02T00:00:00Z")
    for revision, level in ((base, 1), (new, 2)):
        spread = [level + i / 100 for i in range(-5, 6)]
        noisy = [level / 2 + 1 + i for i in range(11)]
        records = [
            record("sort", level * n, samples=[s * n for s in spread], params={"n": n})
            for n in (1, 10)
        ]
        records.append(record("noisy", noisy[5] * (1.2 if level == 2 else 1), samples=noisy))
        records[-1]["results"][0]["metrics"] |= {
            "host_peak": {"unit": "bytes", "value": 1024 * level},
            "items_per_second": {"unit": "1/second", "value": 8 / level, "better": "higher"},
        }
        store(*records, flags=["--commit", revision])
    export()
    asv("publish")
    assert graph("sort") == [[1, 10], [2, 20]]
    assert graph("noisy.host_peak") == [1024, 2048]
    assert graph("noisy.seconds_per_item") == [1 / 8, 1 / 4]
    compared = asv("compare", "--machine", "m", base, new)
    assert re.search(r"\| \+ .* 2(\.00)? +\| sort\(10\)", compared)
    assert re.search(
        r"~1\.\d+ +\| noisy ", compared
    )  # It could test the difference, and found none.
    assert "20.0±" in asv("show", new)


def test_names_are_never_paths():
    head = commit()
    names = ["../../escape", "version", "x" * 400]
    store(*(record(name, commit=head, machine="../m/") for name in names))
    export()
    asv("publish")
    assert sorted(path.name for path in Path().iterdir()) == [".git", ".hiwater", "out"]
    assert len(results_in(show("out"))) == 3


def test_second_export_merges_into_the_first():
    head = commit()
    store(record("a", 1, head, params={"n": 1}), record("b", 2, head), flags=["--db", "first.db"])
    hiwater("export", "--asv", "out", "--db", "first.db")
    store(record("a", 3, head, params={"n": 2}))
    export()
    export()
    found = [(r["name"], r["params"], value_of(r, "time")) for r in results_in(show("out"))]
    assert found == [("a", {"n": "1"}, 1), ("a", {"n": "2"}, 3), ("b", {}, 2)]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {}),
        ({"branches": [None]}, {"branches": [None, "dev"]}),
        ({"branches": ["main"]}, {"branches": ["main", "dev"]}),
    ],
)
def test_export_keeps_the_branches_that_asv_follows(tmp_path, before, after):
    head = commit()
    git("branch", "dev")
    store(record("a", 1, head), flags=["--branch", "dev"])
    others = {"version": 1, "repo": str(tmp_path), "project": "p"}
    put(tmp_path / "out", {"asv.conf.json": json.dumps(others | before)})
    export()
    assert load_json("out/asv.conf.json") == others | after


@pytest.fixture
def asvdb_folder(tmp_path):
    """As asvdb and RAPIDS's converter leave one, with times in nanoseconds."""
    head = commit()
    listed = {
        "name": "p.BM_a",
        "code": "c",
        "type": "time",
        "unit": "ns",
        "version": 2,
        "param_names": ["param0"],
        "params": [["4"]],
    }
    params = {"gpu": "V100", "cuda": "11", "machine": "m", "os": "linux", "python": "3.8"}
    results = {"p.BM_a": {"params": [["4"]], "result": [900]}}
    files = {
        "asv.conf.json": {
            "version": 1,
            "repo": str(tmp_path),
            "branches": ["main"],
            "project": "p",
        },
        "results/benchmarks.json": {"version": 2, "p.BM_a": listed},
        "results/m/machine.json": {"machine": "m", "version": 1},
        f"results/m/{head}-python3.8-cuda11-linux.json": {
            "params": params,
            "requirements": "{}",
            "results": results,
            "commit_hash": head,
            "date": 1,
            "version": 1,
        },
    }
    put(tmp_path / "out", {name: json.dumps(content) for name, content in files.items()})
    return head


def test_merging_into_asvdbs_folder_keeps_its_names_and_units(asvdb_folder):
    store(record("p.BM_a", 2e-6, asvdb_folder, params={"size": 8}))
    export()
    listed = load_json("out/results/benchmarks.json")["p.BM_a"]
    assert (listed["unit"], listed["params"], listed["code"]) == ("ns", [["4", "8"]], "c")
    assert sorted(value_of(r, "time") for r in results_in(show("out"))) == pytest.approx(
        [9e-7, 2e-6]
    )
    asv("publish")
    assert graph("p.BM_a") == [[None, pytest.approx(2000)]]


def test_lock_is_waited_for_and_an_abandoned_one_is_removed(asvdb_folder):
    store(record("new", 1, asvdb_folder))
    marker = Path("out/.asvdbLOCK-1-1.5")
    marker.touch()
    with subprocess.Popen([HIWATER, "export", "--asv", "out"]) as exporting:
        wait_until(lambda: "new" in load_json("out/results/benchmarks.json"))
        assert not marker.exists()
    assert exporting.returncode == 0
    assert not list(Path("out").glob(".asvdbLOCK*"))


def test_parallel_exports_lose_nothing():
    head = commit()
    for shard in range(8):
        store(record(f"case{shard}", 1, head), flags=["--db", f"{shard}.db"])
    exports = [
        subprocess.Popen([HIWATER, "export", "--asv", "out", "--db", f"{s}.db"]) for s in range(8)
    ]
    assert [export.wait() for export in exports] == [0] * 8
    assert len(results_in(show("out"))) == 8


def test_gbench_to_asv():
    head = commit()
    git("remote", "add", "origin", "https://token@example.invalid/p.git")
    Path("in").mkdir()
    Path("in/notes.txt").write_text("hello")
    shutil.copy(SAMPLES / "gbench_json-current.json", "in")
    shutil.copy(SAMPLES / "gbench_csv-preamble.csv", "in")
    flags = ["-d", "in", "-n", "p", "-t", "out", "-b", "dev", "-r", '{"cupy": "13"}']
    assert hiwater("gbench-to-asv", *flags, env={"ASV_LABEL": "ci"}).status == 0
    (found,) = show("out")
    assert (found["commit"]["hash"], found["machine"]["name"], found["environment"]["cupy"]) == (
        head,
        "ci",
        "13",
    )
    results = {r["name"]: r for r in found["results"]}
    assert results["p.BM_a"]["params"] == {"param0": "8"}
    assert results["p.BM_a"]["metrics"]["time"]["samples"] == pytest.approx([3e-6, 5e-6])
    assert value_of(results["p.BM_a_throughput"], "value") == 3e9
    assert "p.BM_f[int, 2]" in results
    configuration = load_json("out/asv.conf.json")
    assert (configuration["repo"], configuration["branches"]) == (
        "https://example.invalid/p.git",
        ["dev"],
    )


@pytest.mark.parametrize("label", ["", "new"])
def test_gbench_to_asv_goes_on_with_asvdbs_series_in_its_layout(label):
    commit()
    git("remote", "add", "origin", "https://example.invalid/team/p.git")
    database = ASVDb("out", "https://example.invalid/team/p", ["main"])
    first = BenchmarkInfo(
        platform.machine(), "11.2", "Linux 5.4.0", "3.8.5", "a" * 40, 1, gpuType="T4"
    )
    database.addResult(first, BenchmarkResult("p.BM_a", 9, [("param0", "8")], "ns"))
    Path("in").mkdir()
    shutil.copy(SAMPLES / "gbench_json-current.json", "in")
    flags = ["-d", "in", "-n", "p", "-t", "out", "-b", "main"]
    assert (
        hiwater("gbench-to-asv", *flags, env={"ASV_LABEL": label, "PATH": "/usr/bin"}).status == 0
    )
    ((info, results),) = (pair for pair in database.getResults() if pair[0].commitHash != "a" * 40)
    assert info.machineName == (label or first.machineName)
    assert label or (info.osType, info.pythonVer, info.gpuType) == ("Linux 5.4.0", "3.8.5", "T4")
    assert next(r.result for r in results if r.funcName == "p.BM_a") == pytest.approx(4000)
    assert {load_json(path)["version"] for path in Path("out/results").glob("*/*.json")} == {1}
