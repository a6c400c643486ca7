import re

import pytest

from tests.support.nvidia import Nvidia
from tests.support.program import BUILD, hiwater, strict_json

pytestmark = pytest.mark.real_time

PROGRAM = BUILD / "tests/harness_baselines"


def bench(pattern, *flags, program=PROGRAM, env=None):
    return hiwater("--json=-", "--filter", pattern, *flags, program=program, env=env)


def verdicts_by(axis, outcome):
    return {result["params"][axis]: result.get("baseline") for result in outcome.json["results"]}


def test_other_values_are_judged_against_the_baseline_of_their_own_row():
    outcome = bench("^scaled", "--threshold=30%")
    results = outcome.json["results"]
    listed = hiwater("--list", "--filter=^scaled", program=PROGRAM).out.splitlines()
    assert ["scaled factor={factor} n={n}".format(**one["params"]) for one in results] == listed
    for result in results:
        factor, own = int(result["params"]["factor"]), result.get("baseline")
        if factor == 10:
            assert own is None
            continue
        assert (own["axis"], own["value"], own["metric"]) == ("factor", "10", "time")
        assert own["verdict"] == ("worse" if factor > 10 else "better")
        assert own["low"] <= own["ratio"] <= own["high"]
        assert 1 / 3 < own["ratio"] / (factor / 10) < 3
    assert outcome.status == 0
    assert re.search(r"change +interval +verdict", outcome.err)


@pytest.mark.parametrize(
    ("pattern", "status"), [("factor=100 n=100", 1), ("factor=1 n=100", 0), ("orphan", 3)]
)
def test_fail_on_worse(pattern, status):
    assert bench(pattern, "--fail-on-worse").status == status


@pytest.mark.parametrize("flags", [["factor=100 n=100"], ["^scaled.*n=100", "--axis=factor=100"]])
def test_a_case_brings_its_baseline_along(flags):
    assert list(verdicts_by("factor", bench(*flags))) == ["10", "100"]


def test_all_are_set_up_and_then_take_turns():
    printed = bench("^order").out.partition("{")[0]
    turns = re.fullmatch(r"<a<b((?:ab|ba){9})abb>a>", printed)  # One more each is for memory.
    assert turns, printed


def test_the_variables_of_all_fall_in_the_same_sets_of_the_cache():
    results = bench("^placed").json["results"]
    offsets = [one["metrics"]["offset_in_page"]["value"] for one in results]
    assert offsets == [offsets[0]] * 3


def test_one_that_fails_does_not_take_the_others_with_it():
    outcome = bench("^trouble")
    found = {r["params"]["kind"]: (r["status"], r.get("message")) for r in outcome.json["results"]}
    assert found == {
        "fine": ("ok", None),
        "skips": ("skipped", "not here"),
        "early": ("failed", "in the set-up"),
        "late": ("failed", "in its turn"),
        "slow": ("ok", None),
    }
    assert outcome.status == 1
    assert verdicts_by("kind", outcome)["slow"]["ratio"] > 3


def test_no_verdict_without_the_baseline():
    own = verdicts_by("kind", bench("^orphan"))["fine"]
    assert (own["verdict"], own["ratio"], own["reason"]) == (
        "unsure",
        None,
        "its baseline has no figure",
    )


def test_set_ups_that_share_their_state_are_not_called_the_same():
    own = verdicts_by("steps", bench("^entangled", "--time=0.3"))["100000"]
    assert (own["verdict"], "set-up seems to change" in own["reason"]) == ("unsure", True)


def test_baseline_on_no_axis():
    assert "kind=absent is on none of its axes" in bench("^mistaken").result["message"]


def test_rounds_go_through_all_cases_and_give_a_sample_each():
    outcome = bench("^order|^orphan", "--rounds=3", "--cpu-time")
    assert outcome.out.count("<a<b") == 3
    first = strict_json(outcome.out[outcome.out.index("{") :])["results"][0]
    assert first["sampling"]["iterations"] == 27
    assert [len(first["metrics"][name]["samples"]) for name in ("time", "cpu_time")] == [3, 3]


def test_device_time_is_what_is_judged_on_pocl():
    own = verdicts_by("steps", bench("^paired", program=BUILD / "tests/harness_opencl"))["5000000"]
    assert (own["metric"], own["verdict"], 3 < own["ratio"] < 30) == ("gpu_time", "worse", True)


def test_two_percent_on_a_simulated_device(tmp_path):
    program = BUILD / "tests/harness_cuda_hip"
    found = verdicts_by("bytes", bench("cuda_paired", program=program, env=Nvidia(tmp_path).env))
    assert found["10200000"]["ratio"] == pytest.approx(1.02, abs=0.001)
    assert [found[size]["verdict"] for size in ("10200000", "10000001")] == ["worse", "same"]


def test_compare_uses_the_pairs_of_the_run():
    hiwater("--filter=^scaled.*n=100", "--json=r.json", program=PROGRAM)
    stored = hiwater("show", "r.json", "--json=-").json["results"][-1]["baseline"]
    outcome = hiwater("compare", "--baseline=factor=10", "r.json", "--json=-")
    (worse,) = [one for one in outcome.json["verdicts"] if one["verdict"] == "worse"]
    assert (outcome.status, worse["params"]["factor"]) == (1, "100")
    assert (worse["low"], worse["high"]) == pytest.approx((stored["low"], stored["high"]))
