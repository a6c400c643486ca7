"""Change that comes a little with each commit."""

import numpy as np
import pytest

from tests.support import histories
from tests.support.histories import changes_in, drifted, flat, hash_of, records_from, stepped
from tests.support.program import MIB, hiwater


@pytest.fixture
def dice():
    return np.random.default_rng(3)


def drifts_in(rows):
    return [[c for c in own if c["drift"]] for own in histories.changes_of_each(rows)]


@pytest.mark.unsanitized
def test_30_percent_over_60_commits_is_found_with_its_range_and_size(dice):
    starts = dice.integers(0, 140, 100)
    found = drifts_in([drifted(flat(dice), start, 60, 1.3) for start in starts])
    right = [
        abs(int(drift["previous_commit"], 16) - start) <= 10
        and abs(drift["at"] - start - 60) <= 10
        and drift["ratio"] == pytest.approx(1.3, abs=0.05)
        for own, start in zip(found, starts, strict=True)
        for drift in own[:1]
    ]
    assert sum(right) >= 95


@pytest.mark.unsanitized
@pytest.mark.parametrize("kind", [*histories.QUIET, "one step", "two steps"])
def test_noise_and_steps_are_no_drift(dice, kind):
    make = histories.QUIET.get(kind, lambda dice: stepped(flat(dice), 90, 1.08))
    rows = [stepped(make(dice), 110, 1.08 if kind == "two steps" else 1) for _ in range(100)]
    assert sum(map(bool, drifts_in(rows))) <= 1


def test_creeping_peak_is_named_everywhere_and_fails():
    peaks = np.arange(100, 200) * MIB
    (drift,) = changes_in(records_from({"job": peaks}, metric="host_peak", unit="bytes"))
    assert (drift["drift"], drift["verdict"]) == (True, "worse")
    ends = [peaks[int(drift[end], 16)] for end in ("previous_commit", "commit")]
    assert [drift["before"], drift["after"]] == pytest.approx(ends, rel=0.01)
    assert int(drift["previous_commit"], 16) < 3 and drift["commit"] >= hash_of(90)
    assert "a drift over" in hiwater("changes").out
    checked = hiwater("check")
    assert (checked.status, "Drift: job host_peak went from" in checked.out) == (1, True)


def test_step_on_top_of_a_drift_is_the_newest_commits(dice):
    row = drifted(1 + dice.normal(0, 0.005, 60), 0, 59, 1.3)
    histories.keep(records_from({"a": stepped(row, 59, 1.1)}))
    (verdict,) = hiwater("check", "--json=-").json["verdicts"]
    assert (verdict["verdict"], verdict["ratio"]) == ("worse", pytest.approx(1.1, abs=0.02))


def test_drift_that_was_undone_is_listed_with_its_fix_and_fails_nothing(dice):
    row = np.array([100] * 5 + [*range(100, 120)] + [100] * 15) * (1 + dice.normal(0, 0.002, 40))
    found = changes_in(records_from({"a": row}))
    assert [(c["verdict"], c["drift"]) for c in found] == [("worse", True), ("better", False)]
    assert found[1]["before"] == pytest.approx(119, rel=0.01)
    assert hiwater("check", "--fail-on-drift").status == 0
