"""A figure that is only a bound proves no more than a bound can."""

import json
from pathlib import Path

import pytest

from tests.support.nvidia import Nvidia
from tests.support.program import MIB, hiwater

LOWER, UPPER = {"incomplete": "a device was lost"}, {"upper_bound": "pages count twice"}


def line(mebibytes, mark=None, day=1):
    peak = {"unit": "bytes", "value": mebibytes * MIB, **(mark or {})}
    commit = {"hash": f"{day:040}", "time": f"2026-01-{day:02}T00:00:00Z"}
    results = [{"name": "job", "metrics": {"gpu_peak": peak}}]
    return json.dumps({"hiwater": 1, "machine": "m", "commit": commit, "results": results}) + "\n"


def only_verdict(*command):
    outcome = hiwater(*command, "--json=-")
    (verdict,) = outcome.json["verdicts"]
    return verdict["verdict"], outcome.status


def store(figures):
    Path("all.json").write_text("".join(line(*f, day=day) for day, f in enumerate(figures, 1)))
    assert hiwater("import", "all.json").status == 0


@pytest.mark.parametrize(
    ("base", "new", "expected"),
    [
        ((800,), (100, LOWER), ("unsure", 3)),
        ((800,), (800, LOWER), ("unsure", 3)),
        ((100,), (800, LOWER), ("worse", 1)),
        ((100, LOWER), (800,), ("unsure", 3)),
        ((100,), (800, UPPER), ("unsure", 3)),
        ((100, UPPER), (800, UPPER), ("worse", 1)),
    ],
)
def test_compare_and_check(base, new, expected):
    Path("base.json").write_text(line(*base))
    Path("new.json").write_text(line(*new))
    assert only_verdict("compare", "base.json", "new.json") == expected
    store([base] * 6 + [new])
    assert only_verdict("check") == expected


def test_lower_bounds_in_a_history_are_neither_a_base_nor_a_change():
    store([(800,)] * 6 + [(100, LOWER)] * 6 + [(800,)])
    assert only_verdict("check") == ("same", 0)
    assert hiwater("changes", "--json=-").json["changes"] == []


def test_versus_does_not_call_half_measured_peaks_the_same(tmp_path):
    gpus = Nvidia(tmp_path, 2, {"1.error.used": 15, "1.error.compute": 15})
    answer = hiwater("versus", "true", "true", "--time=1s", "--json=-", env=gpus.env).json
    (gpu,) = (verdict for verdict in answer["verdicts"] if verdict["metric"] == "gpu_peak")
    assert gpu["verdict"] == "unsure"

    metrics = hiwater("run", "--json=-", "true", env=gpus.env).result["devices"][1]["metrics"]
    assert metrics["gpu_util"]["incomplete"].startswith("nvidia:1: ")
