"""`versus`, `compare`, `check`, `changes` and `report`, and what they return."""

import itertools
import time
from pathlib import Path

import pytest

import hiwater
from tests.support.histories import hash_of, keep, records_from
from tests.support.program import MIB
from tests.support.python import run_python, spike

pytestmark = pytest.mark.real_time


def outcomes(answer):
    return {(row["name"], row["metric"]): row["verdict"] for row in answer.rows()}


def test_functions_with_arguments():
    def short(count, *, step):
        return sum(range(0, count, step))

    def long(count, *, step):
        return sum(range(0, 10 * count, step))

    answer = hiwater.versus(
        short, long, args=[500], kwargs={"step": 1}, names=["a", "<b>"], time_limit="1min"
    )
    assert outcomes(answer)["<b>", "time"] == "worse"
    assert not answer and not answer.passed
    assert "&lt;b&gt;" in answer._repr_html_() and "<b>" in repr(answer)
    assert "worse" in answer.markdown


def test_memory_of_functions():
    answer = hiwater.versus(lambda: spike(40), lambda: spike(10), names=["big", "small"])
    (row,) = [row for row in answer.rows() if row["metric"] == "host_growth"]
    assert (row["verdict"], row["new"]) == ("better", pytest.approx(10 * MIB, abs=MIB))


def test_rare_slow_work_is_not_called_better():
    calls = itertools.count()

    def amortised():
        return sum(range(1_000 if next(calls) % 200 else 2_000_000))

    answer = hiwater.versus(lambda: sum(range(3_000)), amortised, time_limit="1min")
    (row,) = [row for row in answer.rows() if row["metric"] == "time"]
    assert (row["verdict"], "the mean" in row["reason"]) == ("unsure", True)


def test_lazy_functions_are_refused():
    with pytest.raises(TypeError, match="generator"):
        hiwater.versus(int, lambda: (n for n in range(9)))
    with pytest.raises(TypeError, match="functions take no warmup="):
        hiwater.versus(int, int, warmup=1)


def test_an_exception_comes_through():
    calls = iter(range(30))
    with pytest.raises(StopIteration):
        hiwater.versus(int, lambda: next(calls))


def test_device_time_on_pocl():
    run_python("""
        import hiwater, numpy, pyopencl as cl
        context = cl.create_some_context(interactive=False)
        queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
        source = "kernel void spin(global uint* x, int n) { while (n--) *x = *x * *x + 1; }"
        spin, cell = cl.Program(context, source).build().spin, cl.Buffer(context, 1, 4)
        def launch(steps): spin(queue, (1,), None, cell, numpy.int32(steps))
        def short(): launch(300_000)
        def long(): launch(3_000_000), cl.Buffer(context, 1, 8 << 20)
        answer = hiwater.versus(short, long, queue=queue, time_limit="1min")
        worse = {row["metric"] for row in answer.rows() if row["verdict"] == "worse"}
        assert {"gpu_time", "allocator_peak"} <= worse, answer
        assert hiwater.benchmark(long).time > 20 * hiwater.benchmark(lambda: launch(1)).time
        assert not hiwater.versus(short, lambda: launch(30_000_000), time_limit="1min")
    """)


def test_commands():
    answer = hiwater.versus("sleep 0.2", ["sleep", "0"], time_limit="1min", threshold="50%")
    assert (outcomes(answer)["sleep 0", "time"], answer.passed) == ("better", True)
    with pytest.raises(hiwater.Error, match="'false' failed"):
        hiwater.versus("true", "false")


@pytest.mark.parametrize("contenders", [[int], [int, "true"], [sorted, sorted, [1]]])
def test_what_cannot_be_compared(contenders):
    with pytest.raises(TypeError, match="two functions or more"):
        hiwater.versus(*contenders)


def test_compare_results_in_memory():
    def nap(seconds):
        time.sleep(seconds)

    def timed(seconds, **params):
        return hiwater.benchmark(nap, seconds=seconds, params=params, iterations=12, warmup=0)

    assert timed(0, n=1).params == {"n": "1"}
    assert not hiwater.compare(timed(0.001), timed(0.05))
    both = [timed(0.05, impl="slow"), timed(0.001, impl="quick")]
    row = hiwater.compare(both, baseline="impl=slow").rows()[0]
    assert (row["param.impl"], row["verdict"]) == ("quick", "better")


def test_a_history():
    keep(records_from({"load": [1] * 10 + [2] * 4}))
    assert hiwater.compare(hash_of(1), hash_of(2))
    assert outcomes(hiwater.check(commit=hash_of(10))) == {("load", "time"): "worse"}
    assert [row["commit"] for row in hiwater.changes().rows()] == [hash_of(10)]
    with pytest.warns(UserWarning, match="no series matches"):
        assert hiwater.changes("other*").rows() == []

    page = hiwater.report()
    page.write("page.html")
    assert Path("page.html").read_text() == page.html
    assert "load" in repr(page) and "<script" not in page._repr_html_()
    with pytest.raises(hiwater.Error, match="holds the results"):
        page.write(".hiwater/history.db")


def test_timelines_of_a_scope_and_a_run():
    with hiwater.measure() as scope:
        spike(60)
    for result in scope, hiwater.run(["python3", "-c", "b'x' * (60 << 20)"]):
        seconds, sizes = zip(*result.timeline["host"], strict=True)
        assert (list(seconds), max(sizes)) == (sorted(seconds), result.host_peak)
        assert "<svg" in result._repr_html_()


def test_better_takes_a_dict():
    with pytest.raises(TypeError, match="better= takes a dict"):
        hiwater.changes(better="time=higher")
