import numpy as np
import pytest

from tests.support.histories import hash_of, keep, records_from
from tests.support.program import hiwater


def odd_series(dice, commits):
    """Gaps, zeros, signs and sizes that no benchmark should have, and some do."""
    levels = dice.choice([0, 1, 1, 1, 2, -3, 1e-300, 1e200, np.nan], 3)
    values = np.repeat(levels, dice.multinomial(commits, [1 / 3] * 3))
    values *= 1 + dice.choice([0, 1e-12, 0.02, 1]) * dice.normal(size=commits)
    return np.where(dice.random(commits) < dice.choice([0, 0, 0.5]), np.nan, values)


@pytest.mark.parametrize("seed", range(40))
def test_any_history_gets_an_answer_that_agrees_with_itself(seed):
    dice = np.random.default_rng(seed)
    commits = dice.choice([1, 2, 4, 7, 30, 80])
    suite = {str(n): odd_series(dice, commits) for n in range(dice.choice([1, 6, 25]))}
    keep(records_from(suite, metric="count", unit=""))
    assert hiwater("changes", "--json=-").status == hiwater("report").status == 0
    for command in (["check"], ["compare", hash_of(0), hash_of(commits - 1)]):
        outcome = hiwater(*command, "--json=-")
        verdicts = outcome.json["verdicts"]
        assert (outcome.status == 1) == any(v["verdict"] == "worse" for v in verdicts)
        for verdict in (v for v in verdicts if None not in (v["low"], v["high"])):
            assert verdict["low"] <= verdict["high"]
            assert verdict["verdict"] != "worse" or verdict["low"] > 1
            assert verdict["verdict"] != "same" or 0.98 <= verdict["low"] <= verdict["high"] <= 1.02
