"""One thread loses its core inside hiwater's code. The others must not count on its work."""

import pytest

from tests.support.program import ROOT, measure
from tests.support.tracing import workload
from tests.support.why import large, phases_of, small, why

pytestmark = pytest.mark.real_time


def held_up(name, **options):
    source = ROOT / "tests/workloads/held_up_workload.cpp"
    profile = why(*workload("held_up_workload", name), source=source, **options)
    assert profile.outcome.status == 0
    return profile


def test_no_thread_frees_a_peak_before_it_is_looked_at():
    for _ in range(5):
        profile = held_up("frees", env={"LD_PRELOAD": "libjemalloc.so.2"})
        assert (profile.at("large"), profile.at("small")) == (large(120), small(100))


def test_no_thread_frees_what_was_held_at_a_failure_before_it_is_looked_at():
    for _ in range(3):
        profile = held_up("failures")
        assert profile.mebibytes(profile.why["out_of_memory"]["held"]).get("held") == large(100)


def test_threads_that_enter_a_phase_together_all_start_from_the_present_level():
    outcome = measure(*workload("held_up_workload", "phases"))
    phases = phases_of(outcome.result)
    assert (outcome.status, phases["work"].count, phases["work"].host_growth) == (0, 2, large(0))
    assert phases["work"].host_peak - phases["first"].host_peak == large(50)


def test_thread_that_never_comes_back_is_not_waited_for_again():
    outcome = measure(*workload("held_up_workload", "stuck"), flags=["--timeout=1min"])
    assert (outcome.status, phases_of(outcome.result)["work"].count) == (0, 10_000)
