import json
from pathlib import Path

import numpy as np
import pytest

from tests.support.histories import flat, hash_of, keep, records_from
from tests.support.program import MIB, hiwater
from tests.support.records import SAMPLES, record


def compare(base, new):
    for name, records in (("base", base), ("new", new)):
        Path(name).write_text("\n".join(map(json.dumps, records)))
    return hiwater("compare", "base", "new", "--json", "-")


def one_process(level):
    return [record(value=level, samples=[level * (1 + n / 1e4) for n in range(-50, 51)])]


def test_one_process_a_side_cannot_prove_ten_percent():
    outcome = compare(one_process(1), one_process(1.1))
    (verdict,) = outcome.json["verdicts"]
    assert (outcome.status, verdict["verdict"]) == (3, "unsure")
    assert (verdict["ratio"], "3 runs" in verdict["reason"]) == (pytest.approx(1.1), True)
    assert compare(one_process(1), one_process(1.3)).status == 1


def test_samples_that_are_processes_can():
    def by_hyperfine(level):
        times = [level * (1 + n / 1e3) for n in range(-5, 6)]
        return [{"results": [{"command": "x", "median": level, "mean": level, "times": times}]}]

    assert compare(by_hyperfine(1), by_hyperfine(1.1)).status == 1


@pytest.mark.parametrize(("ratio", "expected"), [(1, "same"), (1.05, "worse"), (0.95, "better")])
def test_one_run_a_side_settles_memory(ratio, expected):
    base, new = records_from(
        {"a": [MIB * 500, MIB * 500 * ratio]}, metric="host_peak", unit="bytes"
    )
    assert compare([base], [new]).json["verdicts"][0]["verdict"] == expected


def test_two_commits_borrow_the_noise_of_their_history():
    values = 1 + np.random.default_rng(1).normal(0, 0.005, 30)
    keep(records_from({"a": [*values, 1.05]}))
    assert hiwater("compare", hash_of(3), hash_of(30)).status == 1
    assert hiwater("compare", hash_of(3), hash_of(4)).status == 0
    outcome = hiwater("compare", hash_of(3), "absent.json")
    assert (outcome.status, "'absent.json' is no file" in outcome.err) == (2, True)


@pytest.mark.unsanitized
def test_suite_of_500_seldom_raises_a_false_alarm():
    dice = np.random.default_rng(1)
    suites = (records_from({str(n): flat(dice, 8) for n in range(500)}) for _ in range(25))
    assert sum(compare(runs[:4], runs[4:]).status == 1 for runs in suites) <= 1


def test_another_gpu_is_named_and_loose_ends_are_listed():
    base, new = records_from({"a": [1, 2], "old": [1, np.nan], "new": [np.nan, 1]})
    base["machine"]["gpus"], new["machine"]["gpus"] = ["H100"], ["T4"]
    answer = compare([base], [new]).json
    assert answer["verdicts"][0]["reason"].startswith("the GPU changed from H100 to T4")
    assert [answer[key][0]["name"] for key in ("vanished", "appeared")] == ["old", "new"]


def test_nothing_in_common_is_no_pass():
    assert compare([record("a")], [record("b")]).status == 3


# rocm-smi's table has only percentages, which are not judged.
JUDGED = sorted(set(SAMPLES.iterdir()) - set(SAMPLES.glob("rocm_smi_table-*")))


@pytest.mark.parametrize("sample", JUDGED, ids=lambda path: path.name)
def test_file_of_any_format_is_no_different_from_itself(sample):
    verdicts = hiwater("compare", sample, sample, "--json", "-").json["verdicts"]
    assert {(v["ratio"], v["verdict"] in ("same", "unsure")) for v in verdicts} == {(1, True)}
