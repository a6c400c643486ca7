"""The CI gate, as a pipeline uses it."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.support.git import commit, git
from tests.support.histories import (
    eventful,
    flat,
    heavy_tailed,
    keep,
    records_from,
    records_of_each,
    stepped,
)
from tests.support.program import MIB, hiwater
from tests.support.records import record, store

CALM = [1.0, 1.004, 0.997, 1.002, 0.999, 1.003, 0.996, 1.001, 0.998, 1.0]


@pytest.fixture
def dice():
    return np.random.default_rng(2)


def check(records=None, *flags):
    if records:
        keep(records)
    return hiwater("check", "--json", "-", *flags)


def verdicts(outcome):
    return {verdict["name"]: verdict["verdict"] for verdict in outcome.json["verdicts"]}


@pytest.mark.parametrize(
    ("newest", "verdict", "status", "strict_status"),
    [(1.1, "worse", 1, 1), (0.9, "better", 0, 0), (1.001, "same", 0, 0), (1.018, "unsure", 0, 3)],
)
def test_verdict_reaches_the_exit_status(newest, verdict, status, strict_status):
    outcome = check(records_from({"a": [*CALM, newest]}))
    (found,) = outcome.json["verdicts"]
    assert (found["verdict"], outcome.status) == (verdict, status)
    assert found["low"] < found["ratio"] == pytest.approx(newest, rel=1e-4) != found["high"]
    assert ("reason" in found) == (verdict == "unsure")
    assert check(None, "--strict").status == strict_status


@pytest.mark.parametrize("spelling", ["20%", "20"])
def test_threshold(spelling):
    outcome = check(records_from({"a": [*CALM, 1.1]}), "--threshold", spelling)
    assert (outcome.json["threshold"], verdicts(outcome)) == (0.2, {"a": "same"})


@pytest.mark.parametrize("values", [[2], [1, 2]])
def test_too_little_history_is_no_pass(values):
    outcome = check(records_from({"a": values}))
    assert (outcome.status, verdicts(outcome)) == (3, {"a": "unsure"})
    assert "not enough history" in outcome.json["verdicts"][0]["reason"]


def test_neither_a_gain_nor_a_lone_spike_hides_a_regression():
    series = {"gain": [2 * v for v in CALM] + CALM + [1.1], "spike": [*CALM, 1.5, *CALM[1:], 1.1]}
    assert verdicts(check(records_from(series))) == {"gain": "worse", "spike": "worse"}


@pytest.mark.parametrize("noise", [0, 0.005, 0.015])
@pytest.mark.parametrize(
    ("peaks", "base"), [([20] * 12 + [60, 60, 20, 20, 400], 20), ([20] * 5 + [60, 60], 20)]
)
def test_past_excursion_is_not_noise(dice, peaks, base, noise):
    peaks = np.array(peaks) * MIB * (1 + dice.normal(0, noise, len(peaks)))
    outcome = check(records_from({"a": peaks}, metric="host_peak", unit="bytes"))
    assert outcome.status == 1
    assert outcome.json["verdicts"][0]["base"] == pytest.approx(base * MIB, rel=0.03)


def test_regression_goes_on_failing_and_says_for_how_long():
    answers = [check(records_from({"a": CALM + [3] * commits})) for commits in (1, 2, 3, 4)]
    assert [answer.status for answer in answers] == [1, 1, 1, 1]
    assert [a.json["verdicts"][0].get("commits_worse") for a in answers] == [1, 2, 3, None]
    assert [step["after"] for step in answers[-1].json["steps"]] == [pytest.approx(3, rel=0.01)]


@pytest.mark.unsanitized
def test_fresh_step_is_caught_whatever_came_before(dice):
    rows = [eventful(dice) for _ in range(300)]
    for ratio, least, most in ((1.1, 297, 300), (1, 0, 30)):
        # With no step, only those whose last commit or two are a regression still fail.
        found = check(records_of_each([[*row, row[-1] * ratio] for row in rows])).json["verdicts"]
        assert least <= sum(verdict["verdict"] == "worse" for verdict in found) <= most


def test_among_spikes_it_takes_a_second_run():
    records = records_from({"a": [*CALM[:5], 1.5] * 4 + CALM[:5] + [1.8]})
    (verdict,) = check(records).json["verdicts"]
    assert verdict["verdict"] == "unsure"
    again = json.loads(json.dumps(records[-1]).replace("1.8", "1.79"))
    assert check([*records, again]).status == 1


def test_throughput_and_pages():
    rate = records_from({"a": [*CALM, 0.9]}, metric="rate", unit="1/second", better="higher")
    assert check(rate).status == 1
    sizes = {"page": [65536] * 9 + [69632], "real": [100 * MIB] * 9 + [103 * MIB]}
    found = verdicts(check(records_from(sizes, metric="host_peak", unit="bytes")))
    assert found == {"page": "unsure", "real": "worse"}
    assert (
        check(records_from({"a": [0, 0, 0, 4096]}, metric="gpu_leaked", unit="bytes")).status == 1
    )


@pytest.mark.parametrize("what", ["GPU driver", "GPU", "GPU clock rate"])
def test_other_conditions_are_named_and_are_no_regression(what):
    records = records_from({"a": [*CALM, 1.5]})
    for one in records:
        changed = one is records[-1] and what
        one["machine"]["gpu_driver"] = "560" if changed == "GPU driver" else "550"
        one["machine"]["gpus"] = ["T4" if changed == "GPU" else "H100"]
        rate = 1.2e9 if changed == "GPU clock rate" else 1.9e9
        one["results"][0]["metrics"]["gpu_clock"] = {"unit": "hertz", "value": rate}
    (verdict,) = check(records).json["verdicts"]
    assert (verdict["verdict"], verdict["reason"].split(" changed")[0]) == ("unsure", f"the {what}")


def test_cases_that_appeared_vanished_or_failed_are_listed():
    series = {"kept": [*CALM, 1], "old": [*CALM, np.nan], "new": [np.nan] * 10 + [1]}
    records = records_from(series | {"broken": [*CALM, 9]})
    records[-1]["results"][-1] |= {"status": "failed", "message": "it threw"}
    answer = check(records).json
    lists = [[end["name"] for end in answer[key]] for key in ("appeared", "vanished", "failed")]
    assert lists == [["new"], ["old"], ["broken"]]
    assert "Failed: broken (it threw)" in hiwater("check").out
    assert check().status == 1


@pytest.mark.parametrize(("noise", "runners"), [(flat, [1]), (heavy_tailed, [1]), (flat, [1, 1.2])])
@pytest.mark.unsanitized
@pytest.mark.slow
def test_suite_of_500_seldom_raises_a_false_alarm(dice, noise, runners):
    speeds = dice.choice(runners, (25, 15))
    suites = ({str(n): noise(dice, 15) * speed for n in range(500)} for speed in speeds)
    assert sum(check(records_from(suite)).status == 1 for suite in suites) <= 2


def test_slow_runner_is_no_regression_and_hides_none(dice):
    runners = np.append(dice.choice([1, 1.2, 1.4], 40), 1.4)
    suites = [{str(n): flat(dice, 41) * runners for n in range(30)} for _ in range(20)]
    assert sum(check(records_from(suite)).status for suite in suites) <= 1
    suite = suites[-1]
    third = {name: stepped(suite[name], 40, 1.25) for name in list(suite)[:10]}
    found = verdicts(check(records_from(suite | third)))
    assert {name for name in found if found[name] in ("worse", "better")} == set(third)


def test_series_that_regress_together_do_not_explain_each_other(dice):
    for _ in range(10):
        runners = dice.choice([1, 1.2, 1.4], 41)
        suite = {str(n): flat(dice, 41) * runners ** dice.uniform(0.8, 1.2) for n in range(30)}
        many = {name: stepped(suite[name], 40, 1.25) for name in list(suite)[:12]}
        assert check(records_from(suite | many)).status == 1


def test_quiet_suite_on_runners_of_two_speeds_raises_no_false_alarm(dice):
    suites = (
        {str(n): speed * (1 + dice.normal(0, 0.001, 30)) for n in range(20)}
        for speed in dice.choice([1, 1.2], (20, 30))
    )
    assert sum(check(records_from(suite)).status == 1 for suite in suites) <= 1


def test_whole_suite_getting_worse_fails_and_is_said_to(dice):
    outcome = check(records_from({str(n): stepped(flat(dice, 30), 29, 1.3) for n in range(20)}))
    assert all(v["verdict"] == "worse" and v["suite_wide"] for v in outcome.json["verdicts"])
    assert "may be the machine" in hiwater("check").out


def save(value, machine="m"):
    head = commit()
    store(record(value=value, machine=machine))
    return head


def test_branch_is_held_against_its_base_on_its_own_machine():
    for value in CALM:
        save(value)
        store(record(value=5, machine="other"))
    git("switch", "--quiet", "--create", "topic")
    Path("new").touch()
    git("add", "new")
    for value in CALM[:4]:
        save(1.2 * value)
    assert check().json["verdicts"][0]["ratio"] == pytest.approx(1.2, rel=0.01)
    assert verdicts(check(None, "--base", "topic")) == {"case": "same"}
    assert (check(None, "--base", "absent").status, check(None, "--commit", "main").status) == (
        2,
        0,
    )

    git("switch", "--quiet", "main")
    for value in CALM[:4]:
        save(0.5 * value)
    git("switch", "--quiet", "topic")
    assert check().json["verdicts"][0]["ratio"] == pytest.approx(1.2, rel=0.01)


def test_results_can_be_checked_without_being_stored():
    for value in CALM:
        save(value)
    commit()
    assert "not the results of" in check().json["notes"][0]
    Path("r.json").write_text(json.dumps(record(value=1.2)))
    assert (check(None, "--results", "r.json").status, check().status) == (1, 3)


def test_without_git_each_cases_last_run_is_the_newest():
    for round_number, value in enumerate([*CALM, 1.2]):
        for name, own in (("a", value), ("b", 1 + round_number / 1e4)):
            store(record(name, own, started=f"2026-01-{round_number + 1:02}"))
    assert verdicts(check()) == {"a": "worse", "b": "same"}


def test_changed_checkout_is_held_against_commits_or_else_its_own_earlier_runs():
    def run(value, day):
        store(record(value=value, started=f"2026-01-{day:02}") | {"commit": changed})

    changed = {"hash": "f" * 40, "dirty": True, "time": "2027-01-01"}
    for day, value in enumerate([*CALM[:4], 1.5], 1):
        run(value, day)
    assert verdicts(check()) == {"case": "worse"}
    store(*records_from({"case": [1.5 * value for value in CALM]}))
    assert verdicts(check()) == {"case": "same"}


def test_names_stay_text_in_markdown():
    keep(records_from({"a|b <img src=x> [l](http://x) @team `c`\n#": [*CALM, 1.2]}))
    heading, _, _, _, _, _, row, *_ = hiwater("check", "--markdown").out.splitlines()
    assert heading == "### hiwater: 1 worse, at a threshold of 2%"
    assert row.startswith(
        r"| a\|b &lt;img src=x&gt; \[l\](http:&#8203;//x) @&#8203;team \`c\`\\n#&#8203; | time |"
    )


@pytest.mark.parametrize(
    ("values", "unit", "cases", "expected"),
    [
        ([100] * 6 + [200] * 2 + [100] * 6 + [200] * 2 + [100] * 6 + [200], "bytes", 6, "worse"),
        ([100] * 6 + [120] + [100] * 6 + [120] + [100] * 6 + [150], "seconds", 6, "worse"),
        ([104] * 3 + [100] * 4 + [108], "bytes", 1, "worse"),
        ([100] * 20 + [50, 99], "bytes", 1, "same"),
        ([100] * 10 + [100 * 0.98 ** min(n, 19) for n in range(22)], "bytes", 1, "same"),
        ([100 * 1.03 ** min(n, 15) for n in range(17)] + [107 * 1.03**15], "bytes", 1, "worse"),
    ],
)
def test_what_came_before_neither_hides_nor_blames(values, unit, cases, expected):
    series = {str(n): np.multiply(values, MIB) for n in range(cases)}
    assert set(verdicts(check(records_from(series, metric="m", unit=unit))).values()) == {expected}


def test_merge_is_not_held_against_the_branch_that_it_brings_in():
    for value in CALM:
        save(value)
    git("switch", "--quiet", "--create", "topic")
    for _ in range(5):
        save(2)
    git("switch", "--quiet", "main")
    git("merge", "--quiet", "--no-ff", "--no-edit", "topic")
    store(record(value=2))
    assert check().status == 1
