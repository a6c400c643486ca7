"""Public files with known answers, where a corpus is at hand. HIWATER_CORPUS names its folder."""

import itertools
import shutil
from pathlib import Path

import pytest

from tests.support.corpus import CORPUS, unpack_django
from tests.support.program import hiwater
from tests.support.records import load_json, results_in, show, value_of

pytestmark = [pytest.mark.skipif(not CORPUS.exists(), reason="no corpus"), pytest.mark.slow]
EXPECTED = load_json(CORPUS / "expected.json") if CORPUS.exists() else {}


def check_benchmarks(expected, records):
    results, probe = results_in(records), expected["probe"]
    if expected["format"] == "hyperfine":
        assert sum(r["status"] == "failed" for r in results) == expected.get(
            "nonzero_exit_cases", 0
        )
    else:
        results = [result for result in results if result["status"] == "ok"]
    if expected["format"] == "asv":
        assert len(records) == expected["result_files"]
        assert len({r["name"] for r in results}) == expected["benchmark_names"]
        assert len({(r["name"], *r["params"].values()) for r in results}) == expected["benchmarks"]
        results = results_in(r for r in records if r["commit"]["hash"] == probe["commit"])
        results = [r for r in results if list(r["params"].values()) == probe["params"]]
    else:
        assert len(results) == expected["benchmarks"]
    metric = "gpu_time" if expected["format"] == "nvbench" else "time"
    name = probe.get("fullname", probe["name"])
    wanted = pytest.approx(probe["time_seconds"], rel=1e-9)
    (match,) = (r for r in results if r["name"] == name and value_of(r, metric) == wanted)
    assert probe.get("parameters", {}).items() <= match["params"].items()
    if "state" in probe:
        assert probe["state"].startswith(f"Device={match['params']['device']}")


@pytest.mark.parametrize("name", EXPECTED)
def test_entry(name):
    expected = EXPECTED[name]
    columns = ["--columns", expected["columns"]] if "columns" in expected else []
    records = show(CORPUS / name, *columns)
    if "probe" in expected:
        check_benchmarks(expected, records)
        return
    (result,) = results_in(records)
    if expected["format"] == "mprof":
        peak = result["metrics"]["host_peak"]
        assert (peak["value"], peak["statistics"]["count"]) == (
            expected["peak_bytes"],
            expected["samples"],
        )
    else:
        peak = result["metrics"]["gpu_peak"]
        assert (peak["value"], peak["statistics"]["count"]) == (
            expected["peak_total_bytes"],
            expected["rounds"],
        )
        assert len(result["devices"]) == expected["devices"]


def stored_figures(results_folder):
    """Read without hiwater: each figure's value and samples."""
    figures = {}
    for path in Path(results_folder).glob("*/*-*.json"):
        file = load_json(path)
        for name, cells in file["results"].items():
            row = dict(zip(file["result_columns"], cells, strict=False))
            for index, values in enumerate(itertools.product(*row["params"])):
                value = row["result"] and row["result"][index]
                if value is not None and value == value:
                    samples = row.get("samples") and row["samples"][index]
                    figures[path.name, file["date"], name, row.get("version"), values] = (
                        value,
                        samples or None,
                    )
    return figures


@pytest.mark.parametrize("history", ["django", "asv/v2_torch_bessel"])
@pytest.mark.unsanitized
def test_history_survives_import_and_export(history, tmp_path):
    original = (
        unpack_django(tmp_path) if history == "django" else shutil.copytree(CORPUS / history, "in")
    )
    assert hiwater("import", original).status == 0
    assert hiwater("export", "--asv", "out").status == 0
    before = stored_figures(original)
    assert len(before) > 100
    assert stored_figures("out/results") == before
