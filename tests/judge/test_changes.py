"""`hiwater changes` on seeded histories."""

import numpy as np
import pytest

from tests.support import histories
from tests.support.corpus import CORPUS
from tests.support.django_runs import by_hiwater, django_suite, plant_and_find
from tests.support.histories import changes_in, flat, hash_of, keep, records_from, stepped
from tests.support.program import MIB, hiwater


@pytest.fixture
def dice():
    return np.random.default_rng(1)


@pytest.mark.parametrize("kind", histories.QUIET)
@pytest.mark.unsanitized
def test_at_most_two_of_a_hundred_quiet_histories_raise_an_alarm(kind, dice):
    found = histories.steps_up_and_down([histories.QUIET[kind](dice) for _ in range(100)])
    assert sum(map(bool, found)) <= 2


@pytest.mark.parametrize("kind", histories.STEPS)
@pytest.mark.unsanitized
def test_steps_are_found_where_they_are(kind, dice):
    made, places = zip(*(histories.with_step(kind, dice) for _ in range(100)), strict=True)
    *_, within, bar = histories.STEPS[kind]
    assert histories.count_located(histories.steps_up_and_down(made), places, within) >= bar


def test_worst_comes_first_with_its_range_and_size(dice):
    ratios = {"gain": 0.5, "small": 1.1, "large": 2}
    changes = changes_in(records_from({n: stepped(flat(dice), 50, r) for n, r in ratios.items()}))
    assert [change["name"] for change in changes] == ["large", "small", "gain"]
    worst = changes[0]
    assert (worst["previous_commit"], worst["commit"]) == (hash_of(49), hash_of(50))
    assert worst["low"] < 2 < worst["high"] < 2.03
    assert (worst["before"], worst["after"]) == pytest.approx((1, 2), rel=0.02)
    assert "  00000031..00000032\n  large  time" in hiwater("changes", "large").out
    assert len(hiwater("changes", "--threshold=20%", "--json=-").json["changes"]) == 2


def test_short_history_shows_a_plain_step_and_says_when_it_is_too_short(dice):
    assert [c["at"] for c in changes_in(records_from({"a": stepped(flat(dice, 10), 6, 1.5)}))] == [
        6
    ]
    keep(records_from({"a": [1, 1, 2]}))
    assert "Not enough history" in hiwater("changes").out


def test_machine_that_was_erratic_for_a_while_is_no_change(dice):
    erratic = [1.14, 1.23, 0.81, 0.74, 1.2, 1.16, 0.76, 1.24, 1.25, 1.18, 0.79]
    assert changes_in(records_from({"a": [*erratic, *(1 + dice.normal(0, 0.035, 21))]})) == []


def test_for_throughput_up_is_better(dice):
    rate = {"a": stepped(flat(dice), 50, 1.5)}
    (change,) = changes_in(records_from(rate, metric="rate", unit="1/second", better="higher"))
    assert change["verdict"] == "better"


def test_memory_without_noise_flags_neither_a_page_nor_less_than_it_should():
    sizes = {"page": [65536] * 9 + [69632] * 9, "real": [100 * MIB] * 9 + [102 * MIB] * 9}
    sizes["from nothing"] = [0] * 9 + [MIB] * 9
    changes = changes_in(records_from(sizes, metric="host_peak", unit="bytes"))
    assert [(c["name"], c["ratio"] and round(c["ratio"], 3)) for c in changes] == [
        ("from nothing", None),
        ("real", 1.02),
    ]


def test_new_driver_is_named_and_is_no_regression(dice):
    records = records_from({"a": stepped(flat(dice), 50, 1.2)})
    for commit, record in enumerate(records):
        record["machine"]["gpu_driver"] = "550" if commit < 50 else "560"
    (change,) = changes_in(records)
    assert (change["verdict"], change["reason"]) == (
        "unsure",
        "the GPU driver changed from 550 to 560",
    )


def suite_of(dice, on_varied_runners):
    runners = dice.choice([1, 1.15, 1.3], 200) if on_varied_runners else 1
    return {str(n): flat(dice) * runners ** dice.uniform(0.8, 1.2) for n in range(30)}


@pytest.mark.parametrize("on_varied_runners", [False, True])
def test_step_in_the_whole_suite_is_one_event(dice, on_varied_runners):
    suite = {n: stepped(row, 120, 1.6) for n, row in suite_of(dice, on_varied_runners).items()}
    changes = changes_in(records_from(suite))
    assert sorted(c["name"] for c in changes) == sorted(suite)
    assert all(c["suite_wide"] and abs(c["at"] - 120) <= 2 for c in changes)
    assert hiwater("changes").out.count("may be the machine") == 1


@pytest.mark.parametrize("on_varied_runners", [False, True])
@pytest.mark.parametrize("ratio", [1.05, 1.1, 1.5])
@pytest.mark.unsanitized
def test_step_in_a_third_of_the_suite_leaves_the_rest_alone(dice, on_varied_runners, ratio):
    suite = suite_of(dice, on_varied_runners)
    third = {name: stepped(suite[name], 120, ratio) for name in list(suite)[:10]}
    changes = changes_in(records_from(suite | third))
    assert sorted(c["name"] for c in changes) == sorted(third)
    assert all(not c["suite_wide"] and abs(c["at"] - 120) <= 5 for c in changes)


def test_benchmarks_that_were_added_later_do_not_hide_an_earlier_step(dice):
    runners = dice.choice([1, 1.15, 1.3], 200)
    suite = {f"old {n}": flat(dice) * runners for n in range(6)}
    for n in range(20):
        quieter = (1 + dice.normal(0, 0.002, 200)) * runners
        suite[f"new {n}"] = np.where(np.arange(200) >= 100, quieter, np.nan)
    suite["old 0"] = stepped(suite["old 0"], 50, 1.2)
    assert [(c["name"], c["at"]) for c in changes_in(records_from(suite))] == [("old 0", 50)]


@pytest.mark.skipif(not CORPUS.exists(), reason="there is no corpus")
@pytest.mark.unsanitized
@pytest.mark.slow
def test_steps_planted_in_djangos_runs_are_located(dice):
    for python in ("3.9", "3.12"):
        located, others = plant_and_find(django_suite(python), by_hiwater, dice, rounds=5)
        assert (located >= 0.85, others <= 4) == (True, True)


@pytest.mark.skipif(not CORPUS.exists(), reason="there is no corpus")
@pytest.mark.unsanitized
@pytest.mark.slow
def test_step_in_a_third_of_djangos_suite_has_no_echo():
    suite = django_suite("3.9")
    third = {name: stepped(suite[name], 75, 1.1) for name in list(suite)[::3]}
    found = {c["name"] for c in changes_in(records_from(suite | third)) if abs(c["at"] - 75) <= 3}
    assert (found >= set(third), len(found - set(third)) <= 2) == (True, True)
