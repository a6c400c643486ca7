"""Whether more is better."""

import json
import re
from pathlib import Path

import pytest

from tests.support.histories import keep, records_from
from tests.support.program import hiwater


def doubling_of(metric, unit="", *flags):
    for name, value in (("old", 1e6), ("new", 2e6)):
        Path(name).write_text(json.dumps(records_from({"a": [value]}, metric=metric, unit=unit)[0]))
    return hiwater("compare", "old", "new", *flags)


COSTS = ["ns/sample", "allocs/step", "bytes_per_item", "cycles/op", "throughput_test_ms", "MiB"]
RATES = ["FPS", "MB/s", "tokens/s/gpu", "itemsPerSecond", "GFLOPS", "bytes/cycle", "ops/10ms"]
COSTS += ["gc_ms_per_cycle", "latency_ms_at_100qps", "score_time", "hit_latency"]
RATES += ["throughput_gb_s", "memory_bandwidth"]


@pytest.mark.parametrize("text", COSTS + RATES)
@pytest.mark.parametrize("place", ["name", "unit"])
def test_whole_words_settle_it(text, place):
    given = (text, "") if place == "name" else ("x", text)
    (verdict,) = doubling_of(*given, "--json=-").json["verdicts"]
    assert verdict["verdict"] == ("worse" if text in COSTS else "better")
    assert "better_is_guessed" not in verdict


@pytest.mark.parametrize(("name", "way"), [("score", "higher"), ("miss_rate", "lower")])
def test_guess_is_shown_as_one_until_it_is_set(name, way):
    assert f"For {name}, {way} is only guessed to be better" in doubling_of(name).out
    chosen = doubling_of(name, "", f"--better={name}=higher")
    assert (chosen.status, "guessed" in chosen.out) == (0, False)


def test_project_keeps_its_choices_and_the_option_beats_them():
    keep(records_from({"a": [1, 1, 1, 1, 1, 2]}, metric="rows", unit=""))
    assert hiwater("check").status == 3
    Path(".hiwater.conf").write_text("# Of all cases.\nbetter ro*=higher\n")
    assert (hiwater("check").status, hiwater("check", "--better=rows=lower").status) == (0, 1)
    assert hiwater("check", "--better=a=ignore", "--json=-").json["verdicts"] == []
    Path(".hiwater.conf").write_text("better rows=up\n")
    assert ".hiwater.conf:1: cannot read 'rows=up'" in hiwater("check").err


@pytest.mark.parametrize(
    ("source", "metric", "unit", "stored", "last"),
    [("gbench", "ns/sample", "", {"better": "higher"}, 2), ("asv", "value", "MB/s", {}, 0.5)],
)
def test_history_with_the_wrong_direction_is_judged_rightly(source, metric, unit, stored, last):
    records = records_from({"a": [1] * 5 + [last] * 3}, metric=metric, unit=unit, **stored)
    keep([record | {"source": source} for record in records])
    (change,) = hiwater("changes", "--json=-").json["changes"]
    assert (change["verdict"], hiwater("check").status) == ("worse", 1)


def test_record_can_say_that_less_of_a_rate_is_better():
    keep(records_from({"a": [1, 1, 1, 1, 2]}, metric="errors", unit="1/second", better="lower"))
    assert hiwater("check").status == 1


@pytest.mark.parametrize(
    "command",
    ["check", "changes", "report", "compare old new", "compare both --baseline=n=1"],
)
def test_option_that_matches_nothing_is_warned_of(command):
    records = records_from({"a": [1, 1, 1, 1, 1, 2]}, metric="rows", unit="")
    keep(records)
    doubling_of("rows")
    results = [records[0]["results"][0] | {"params": {"n": n}} for n in "12"]
    Path("both").write_text(json.dumps(records[0] | {"results": results}))
    Path(".hiwater.conf").write_text("better elsewhere=higher\n")
    outcome = hiwater(*command.split(), "--better=rwos=higher", "--better=rows=lower")
    assert re.findall("--better names '(.*)'", outcome.out + outcome.err) == ["rwos"]


def test_typo_fails_a_strict_check_and_a_case_is_known_by_its_title():
    records = records_from({"a": [1] * 9})
    for record in records:
        record["results"][0]["params"] = {"n": "1"}
    keep(records)
    names = ["a n=1", "a n=2", "* n*"]
    statuses = [hiwater("check", "--strict", f"--better={name}=lower").status for name in names]
    assert statuses == [0, 3, 3]


def test_pattern_is_for_a_whole_name():
    assert doubling_of("scan_rows", "", "--better=rows*=higher").status == 3
    assert doubling_of("scan_rows", "", "--better=*rows=higher").status == 0
