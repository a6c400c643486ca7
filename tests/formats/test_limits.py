"""Input past a stated limit is refused, under a cap on memory. benchmarks/ times the refusals."""

import json
from pathlib import Path

import pytest

from tests.support.endless_gzip import endless_gzip
from tests.support.program import GIB, hiwater

pytestmark = [pytest.mark.unsanitized, pytest.mark.slow]

CAPS = ["prlimit", f"--as={GIB}", "--cpu=60"]


def show_endless(head, body, bodies):
    with endless_gzip(head, body, bodies) as pipe:
        return hiwater("show", "-", stdin=pipe, before=CAPS)


@pytest.mark.parametrize(
    ("head", "body"),
    [
        ("", "a0\n"),
        ("", " 0"),
        ('{"hiwater": 1, "results": ', "[0,"),
        ("", '{"unknown": 0}\n'),
        ("index, memory.used\n", "0,0\n"),
        ("# gpu sm fb\n", "0 0 0\n"),
        ("<Catch2TestRun>\n", "<a0>"),
    ],
)
def test_gzip_that_expands_without_end_is_refused(head, body):
    outcome = show_endless(head, body, 100_000)
    assert outcome.status == 2
    assert "expands more than 200 times" in outcome.err or "no results" in outcome.err


@pytest.mark.parametrize(
    ("head", "body", "words"),
    [
        ("", "epoch 0 done\n", "first 16"),
        ("", '{"unknown": 0}\n', "first 16"),
        ('{"hiwater": 1, "results": [', '"some text 0",', "longer than 256 MiB"),
        ("<Catch2TestRun>\n", "<a0/>\n", "longer than 256 MiB"),
    ],
)
def test_endless_gzip_that_expands_like_real_data_is_refused_too(head, body, words):
    outcome = show_endless(head, body, 12)
    assert (outcome.status, words in outcome.err) == (2, True), outcome.err


def many(item):
    return [item(number) for number in range(260_000)]


@pytest.mark.parametrize(
    "text",
    [
        lambda: json.dumps({"hiwater": 1, "results": many(lambda n: {"name": ""})}),
        lambda: json.dumps({"results": many(lambda n: {"command": "", "mean": 1})}),
        lambda: "name,real_time,cpu_time,time_unit,label\n" + "".join(many("{},1,1,s,\n".format)),
        lambda: "<Catch2TestRun>" + "<BenchmarkResults/>" * 260_000,
    ],
)
def test_too_many_results_are_refused(text):
    Path("f").write_text(text())
    outcome = hiwater("show", "f", before=CAPS)
    assert (outcome.status, "f: a record may have at most 250000" in outcome.err) == (2, True)


def test_xml_has_the_limit_on_nesting():
    Path("f").write_text("<Catch2TestRun>" + "<a>" * 6_000_000)
    outcome = hiwater("show", "f", before=CAPS)
    assert (outcome.status, "f:1: expected at most 100 levels" in outcome.err) == (2, True)
