import pytest

from tests.support.program import BUILD, hiwater

pytestmark = pytest.mark.real_time


def builds(name, flags=""):
    return [f"{BUILD}/tests/{name}{later} {flags}" for later in ("", "_later")]


def versus(*arguments):
    return hiwater("versus", "--cases", "--json=-", "--threshold=100%", "--time=1min", *arguments)


def worse_in(outcome):
    return [
        (" ".join([one["name"], *one["params"].values()]), one["metric"])
        for one in outcome.json["verdicts"]
        if one["verdict"] == "worse"
    ]


def test_each_fate_of_a_case_of_the_harness():
    outcome = versus(*builds("harness_baselines", "--filter ^built"))
    assert outcome.status == 1
    assert {("built slows (a+b)", "time"), ("built grows", "host_growth")} <= set(worse_in(outcome))
    told = {kind: str(outcome.json[kind]) for kind in ("appeared", "vanished", "failed")}
    assert "comes" in told["appeared"]
    assert "goes" in told["vanished"] and "skips" in told["vanished"]
    assert "broken, in the new build" in told["failed"]
    assert "exit status 9 in the new build" in told["failed"]


@pytest.mark.parametrize(("flags", "metric"), [([], "time"), (["--together"], "cpu_time")])
def test_google_benchmark(flags, metric):
    outcome = versus(*flags, *builds("google_cases"))
    assert worse_in(outcome) == [(f"spin<int* [2]>/n:{n}", metric) for n in (100, 1000)]


def test_the_harness_on_one_core():
    outcome = versus("--together", *builds("harness_baselines", "--filter slows"))
    assert worse_in(outcome) == [("built slows (a+b)", "cpu_time")]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["true", "true"], "as no program of"),
        (builds("google_cases", ">/dev/null"), "leave out any pipe"),
        (builds("google_cases", "| cat"), "leave out any pipe"),
        (builds("google_cases", "| false"), "leave out any pipe"),
        (["false", "false"], "--help' failed"),
        (["a", "b", "c"], "two programs"),
        (["--warmup=1", "a", "b"], "takes no --warmup"),
    ],
)
def test_bad_usage(arguments, words):
    outcome = versus(*arguments)
    assert (outcome.status, words in outcome.err) == (2, True)
