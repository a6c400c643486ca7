import pytest

from tests.support.nvidia import Nvidia
from tests.support.program import BUILD, MIB, hiwater, strict_json
from tests.support.terminal import on_terminal

pytestmark = pytest.mark.real_time

CASES = BUILD / "tests/harness_cases"


def bench(program, pattern, *flags, env=None):
    return hiwater("--json", "-", "--filter", pattern, *flags, program=BUILD / program, env=env)


def values(result):
    return {name: metric["value"] for name, metric in result["metrics"].items()}


def test_cases_come_in_source_order_with_the_product_of_their_axes():
    listed = hiwater("--list", program=CASES).out.splitlines()
    assert listed[:6] == [
        *(f"product n={n} kind={kind}" for n in (1, 1000) for kind in ("a", "bcd")),
        "throws",
        "counted",
    ]


def test_axis_can_be_replaced_and_rates_and_metrics_follow():
    outcome = bench(CASES, "product.*bcd", "--axis", "n=1e3")
    figures = values(outcome.result)
    assert outcome.result["params"] == {"n": "1e3", "kind": "bcd"}
    assert figures["items_per_second"] == pytest.approx(1000 / figures["time"])
    assert figures["bytes_per_second"] == pytest.approx(8 / figures["time"])
    assert outcome.metric("letters") == {"unit": "", "value": 3, "better": "higher"}
    assert outcome.metric("GFLOPS") == {"unit": "", "value": 2}  # Its name then decides.


def test_case_that_throws_is_torn_down_and_the_others_go_on():
    outcome = bench(CASES, "throws|skips|never|vanishes")
    assert outcome.status == 1
    assert outcome.out.startswith("set up\ntorn down\n")
    assert [(r["status"], r.get("message")) for r in outcome.json["results"]] == [
        ("failed", "out of \x1b[2Jluck"),
        ("ok", None),
        ("skipped", "not today"),
        ("skipped", "later"),
        ("failed", "it never called state.run()"),
    ]
    assert "FAILED: out of \\x1b[2Jluck" in outcome.err


def test_fixed_counts_and_untimed_preparation():
    outcome = bench(CASES, "counted")
    assert (outcome.value("calls"), outcome.value("prepared")) == (8, 8)  # One is for memory.
    assert outcome.result["sampling"]["stopped"] == "count"
    assert outcome.value("time") < 0.05


def test_memory_growth_of_a_body_that_malloc_has_served_before():
    assert bench(CASES, "grows").value("host_growth") / MIB == pytest.approx(20, abs=2)


def test_warns_of_a_body_that_was_optimised_away():
    assert "vanishes: the body may have been optimised away" in bench(CASES, "vanishes").err
    assert "warning" not in bench(CASES, "grows").err


def test_only_a_debug_build_and_cold_mode():
    outcome = bench("tests/harness_only", "body")
    params = [result["params"] for result in outcome.json["results"]]
    assert params == [{"chosen": "true"}, {"chosen": "true", "cache": "cold"}]
    assert "this is a debug build" in outcome.err
    assert "marked only()" in outcome.err


def test_progress_bar_on_a_terminal():
    assert "━" in on_terminal(CASES, "--filter", "product")


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (["--filter", "nothing"], 2, "no case matches"),
        (["--filter", "("], 2, "is not a regular expression"),
        (["--axis", "m=1"], 2, "no case has an axis named 'm'"),
        (["--axis", "n"], 2, "is not NAME=VALUE"),
        (["--time", "soon"], 2, "give a duration"),
        (["--filter", "product", "--axis", "n=5000000000", "--json=-"], 1, "does not fit"),
    ],
)
def test_bad_usage(flags, status, words):
    outcome = hiwater(*flags, program=CASES)
    assert outcome.status == status
    assert words in outcome.err


def test_gpu_time_on_pocl_covers_the_events_own_profile():
    small, large = map(values, bench("tests/harness_opencl", "spin").json["results"])
    for figures in (small, large):
        # This device is a thread, which a busy machine may hold up between a kernel and its marker.
        assert 0.98 < figures["gpu_time"] / figures["own_profile"] < 1.5
        assert figures["launch_time"] < figures["gpu_time"] / 10
        assert figures["time"] > figures["gpu_time"] / 2  # They are from different samples.
    assert 2 < large["gpu_time"] / small["gpu_time"] < 8


@pytest.mark.slow
def test_launch_gaps_stay_out_of_device_time_on_pocl():
    figures = values(bench("tests/harness_opencl", "dawdles").result)
    assert figures["gpu_time"] < 0.1 <= figures["launch_time"]


def test_awkward_bodies_on_pocl_never_hang():
    outcome = bench("tests/harness_opencl", "synchronises|throws|unprofiled")
    waits, throws, hot, cold = outcome.json["results"]
    assert "the body waits for its stream" in waits["warnings"][0]
    assert throws["message"] == "third call"
    assert "CL_QUEUE_PROFILING_ENABLE" in hot["metrics"]["gpu_time"]["unavailable"]
    assert (hot["params"]["cache"], cold["params"]["cache"]) == ("hot", "cold")


def test_case_whose_launch_is_invalid_fails_on_pocl():
    outcome = bench("tests/harness_opencl", "launches_nothing")
    messages = [result["message"] for result in outcome.json["results"]]
    assert (outcome.status, ["got no work" in text for text in messages]) == (1, [True, True])


@pytest.mark.parametrize("api", ["cuda", "hip"])
def test_case_whose_launch_fails_is_failed_and_the_next_is_not(api, tmp_path):
    outcome = bench(f"tests/harness_launch_{api}", "launch", env=Nvidia(tmp_path).env)
    invalid, valid = outcome.json["results"]
    assert (outcome.status, invalid["status"], valid["status"]) == (1, "failed", "ok")
    assert "a launch failed: invalid configuration" in invalid["message"]


def test_simulated_cuda_and_hip_streams_are_timed_without_gaps_or_flushes(tmp_path):
    outcome = bench("tests/harness_cuda_hip", "gap", "--device", "0", env=Nvidia(tmp_path).env)
    hot, cold, hip = outcome.json["results"]
    assert [values(r)["gpu_time"] for r in (hot, cold, hip)] == [pytest.approx(0.02)] * 3
    assert (values(hot)["gpu_clock"], hot["params"]) == (1.98e9, {"cache": "hot", "device": "0"})


def test_throttled_simulated_device_ends_with_a_figure_and_a_warning(tmp_path):
    env = Nvidia(tmp_path, changes={"0.throttle": 0x20}).env
    outcome = bench("tests/harness_cuda_hip", "cuda_synchronises", env=env)
    assert outcome.result["sampling"]["throttled"] == 5
    assert outcome.value("gpu_time") > 0
    assert "throttled all along" in outcome.err
    assert "waits for its stream" in outcome.err


def test_time_is_from_samples_in_which_launching_and_running_overlap(tmp_path):
    """Each takes 0.1 s, so a held sample takes at least 0.2 s."""
    outcome = bench("tests/harness_cuda_hip", "overlaps", env=Nvidia(tmp_path).env)
    time, gpu_time = (outcome.metric(name)["samples"] for name in ("time", "gpu_time"))
    assert len(time) + len(gpu_time) == 8
    assert 0.1 <= min(time) < 0.2
    assert gpu_time == [pytest.approx(0.1)] * len(gpu_time)


def test_power_cap_at_a_steady_clock_is_not_throttling(tmp_path):
    env = Nvidia(tmp_path, changes={"0.throttle": 0x4}).env
    outcome = bench("tests/harness_cuda_hip", "cuda_synchronises", env=env)
    assert outcome.result["sampling"]["throttled"] == 0


def test_gpu_growth_is_that_of_one_call(tmp_path):
    outcome = bench("tests/harness_cuda_hip", "cuda_keeps", env=Nvidia(tmp_path).env)
    assert outcome.value("gpu_growth") == 48 * MIB


def test_unknown_device_is_refused():
    outcome = bench("tests/harness_cuda_hip", "gap", "--device", "3")
    assert (outcome.status, "there is no device 3" in outcome.err) == (2, True)


def test_google_benchmark_adapter():
    outcome = hiwater("bench", "--benchmark_format=json", program=BUILD / "tests/adapted_suites")
    (case,) = strict_json(outcome.out)["benchmarks"]
    assert case["max_bytes_used"] / MIB == pytest.approx(32, abs=2)


def test_googletest_adapter(tmp_path):
    program = BUILD / "tests/adapted_suites"
    outcome = hiwater("test", program=program, env=Nvidia(tmp_path).env)
    assert "[       OK ] Gpu.Frees" in outcome.out
    assert "GPU memory: 8.00 MiB leaked\n[  FAILED  ] Gpu.Leaks" in outcome.out
    without_gpu = hiwater("test", program=program, env=Nvidia(tmp_path, 0).env)
    assert "[  FAILED  ] Gpu.Frees" in without_gpu.out
