import json
from pathlib import Path

import numpy as np
import pytest
from scipy import integrate, stats

from tests.support.histories import keep, records_from
from tests.support.program import BUILD, hiwater

NORMAL = np.random.default_rng(1).normal(0, 0.02, 60)


def ours(function, argument, values):
    outcome = hiwater(function, argument, *values, program=BUILD / "tests/stats_calculator")
    return list(map(float, outcome.out.split()))


@pytest.mark.parametrize("risk", [0.5, 0.02, 4e-5, 1e-8])
def test_students_t(risk):
    freedoms = [1, 2, 3.7, 29, 1000, 1e6]
    assert ours("t", risk, freedoms) == pytest.approx(stats.t.isf(risk / 2, freedoms), rel=1e-6)


def test_summaries():
    assert ours("quantile", 0.85, NORMAL) == pytest.approx([np.quantile(NORMAL, 0.85)])
    deviation = stats.median_abs_deviation(NORMAL, scale="normal")
    assert ours("deviation", 0, NORMAL) == pytest.approx([deviation], rel=1e-5)
    interval = stats.quantile_test(NORMAL).confidence_interval(0.95)
    assert ours("median", 0.95, NORMAL) == pytest.approx(list(interval))


def test_running_interval_by_signs_ends_where_the_evidence_reaches_its_bar():
    values = np.sort(np.append(NORMAL, [5, -3]))  # With these two, sizes say little.
    evidence = stats.betabinom.pmf(range(32), 62, 2, 2) / stats.binom.pmf(range(32), 62, 0.5)
    outside = np.count_nonzero(evidence >= 2 / 0.01)
    assert ours("running", 0.01, values) == pytest.approx([values[outside - 1], values[-outside]])


def test_running_interval_by_sizes_ends_where_the_evidence_reaches_its_bar():
    values = NORMAL[:8]
    t = stats.ttest_1samp(values, ours("running", 0.01, values)[0]).statistic

    def likelihood(effect):
        return stats.nct.pdf(t, 7, effect * np.sqrt(8)) * stats.norm.pdf(effect, 0, 5)

    evidence = integrate.quad(likelihood, -1, 12)[0] / stats.t.pdf(t, 7)
    assert evidence == pytest.approx(2 / 0.01, rel=1e-3)


def interval_of(outcome):
    (verdict,) = outcome.json["verdicts"]
    return np.log([verdict["low"], verdict["high"]])


def test_compare_of_several_runs_is_welchs_test():
    base, new = NORMAL[:5], 3 * NORMAL[5:12] + 0.1
    for name, logs in (("base", base), ("new", new)):
        Path(name).write_text("\n".join(map(json.dumps, records_from({"a": np.exp(logs)}))))
    expected = stats.ttest_ind(new, base, equal_var=False).confidence_interval(0.98)
    assert interval_of(hiwater("compare", "base", "new", "--json=-")) == pytest.approx(expected)


def test_check_of_a_short_history_is_the_prediction_interval():
    keep(records_from({"a": np.exp(NORMAL[:8])}))
    expected = stats.ttest_ind(NORMAL[7:8], NORMAL[:7]).confidence_interval(0.98)
    assert interval_of(hiwater("check", "--json=-")) == pytest.approx(expected)
