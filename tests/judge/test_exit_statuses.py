"""`compare` and `check` pass only what they have judged, and what is fine."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.support.git import commit, git
from tests.support.histories import drifted, flat, hash_of, keep, records_from
from tests.support.program import MIB, hiwater


def sizes(mebibytes):
    values = {"job": np.round(np.array(mebibytes, dtype=float) * MIB)}
    return records_from(values, metric="host_peak", unit="bytes")


def check(records, *flags):
    keep(records)
    return hiwater("check", "--json=-", *flags)


def compare(base, new, *flags):
    Path("base.json").write_text(json.dumps(base))
    Path("new.json").write_text(json.dumps(new))
    return hiwater("compare", "base.json", "new.json", "--json=-", *flags)


def add(record, *flags):
    assert hiwater("import", "-", *flags, input=json.dumps(record)).status == 0


def as_pull_request(record):
    return record | {"commit": record["commit"] | {"branch": "topic"}}


def crashed(record):
    return record | {"results": [*record["results"][:-1], {"name": "b", "status": "failed"}]}


@pytest.mark.parametrize(("ratio", "status"), [(1.13, 3), (1.01, 0), (0.9, 0)])
def test_nothing_decided_passes_only_with_estimates_inside_the_threshold(ratio, status):
    outcome = compare(*records_from({name: [1, ratio] for name in "abc"}))
    assert {one["verdict"] for one in outcome.json["verdicts"]} == {"unsure"}
    assert outcome.status == status


def test_benchmark_that_now_crashes_fails():
    *before, last = records_from({"a": [1] * 5, "b": [1] * 5})
    assert compare(before[-1], crashed(last)).status == 1
    assert check([*before, crashed(last)]).status == 1
    assert compare(crashed(before[-1]), crashed(last)).status == 3


@pytest.mark.parametrize(("source", "status"), [({}, 0), ({"source": "pytest-benchmark"}, 3)])
def test_case_that_has_vanished_passes_only_if_its_tool_records_crashes(source, status):
    base, new = (one | source for one in records_from({"a": [1, 1], "b": [1, np.nan]}))
    assert compare(base, new).status == status
    assert compare(base, new, "--better=b=ignore").status == 0


@pytest.mark.parametrize("metric", ["mAP", "f1", "psnr"])
@pytest.mark.parametrize("ratio", [0.5, 2])
def test_metric_of_unknown_direction_has_changed_and_does_not_pass(metric, ratio):
    sides = records_from({"model": [0.4, 0.4 * ratio]}, metric=metric, unit="")
    outcome = compare(*sides)
    assert (outcome.json["verdicts"][0]["verdict"], outcome.status) == ("changed", 3)
    assert compare(*sides, f"--better={metric}=higher").status == (1 if ratio < 1 else 0)


def test_bare_fraction_is_refused_with_both_spellings():
    outcome = compare(*records_from({"a": [1, 1]}), "--threshold=0.2")
    assert (outcome.status, "write 20% or 0.2%" in outcome.err) == (2, True)


@pytest.mark.parametrize("commits", [1, 2, 3, 4, 10, 30])
def test_step_fails_the_base_branch_until_it_is_undone(commits):
    levels = [28] * 8 + [68] * commits
    assert check(sizes(levels)).status == 1
    assert check(sizes([*levels, 28])).status == 0


@pytest.mark.parametrize("commits", [1, 2, 10])
def test_pull_request_is_judged_against_its_base_and_only_told_of_a_step(commits):
    for size, status in [(68, 0), (80, 1)]:
        *base, last = sizes([28] * 8 + [68] * commits + [size])
        outcome = check([*base, as_pull_request(last)])
        assert outcome.status == status
        assert outcome.json["steps"] or "the base itself" in " ".join(outcome.json["notes"])


def test_creep_fails_the_base_branch_and_not_a_pull_request():
    *base, last = sizes(drifted(np.full(48, 100.0), 6, 40, 1.82))
    assert check([*base, last]).status == 1
    outcome = check([*base, as_pull_request(last)])
    assert (outcome.status, len(outcome.json["drifts"])) == (0, 1)
    assert hiwater("check", "--fail-on-drift").status == 1


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
@pytest.mark.parametrize("accepted_after", [1, 2, 5])
def test_accepted_step_passes_and_the_next_one_fails(kind, accepted_after, request):
    url = request.getfixturevalue("postgresql").new_database() if kind != "sqlite" else "h.db"
    database = f"--db={url}"
    records = sizes([28] * 8 + [68] * (accepted_after + 4) + [90])
    statuses = []
    for number, record in enumerate(records, start=1):
        add(record, database)
        if number == 8 + accepted_after:
            statuses = [hiwater("check", *flag, database).status for flag in ([], ["--accept"], [])]
        elif statuses:
            statuses.append(hiwater("check", database).status)
    assert statuses == [1, 0, 0, 0, 0, 0, 0, 1]


def test_accepted_drift_fails_again_only_as_it_goes_on():
    records = sizes(drifted(np.full(48, 100.0), 6, 42, 1.82))
    keep(records[:30])
    assert hiwater("check", "--accept").status == 0
    for record in records[30:]:
        add(record)
    (drift,) = (outcome := hiwater("check", "--json=-")).json["drifts"]
    assert (outcome.status, drift["previous_commit"]) == (1, hash_of(29))


def test_acceptance_is_copied_with_the_history_and_can_be_forgotten():
    assert check(sizes([28] * 8 + [68] * 5), "--accept").status == 0
    assert hiwater("export", "--json=all.json", "--csv=all.csv", "--asv=asv").status == 0
    assert hiwater("import", "--db=copy.db", "all.json").status == 0
    assert hiwater("check", "--db=copy.db").status == 0
    (accepted,) = (
        r for r in hiwater("history", "--runs", "--json=-").json["runs"] if not r["results"]
    )
    hiwater("forget", accepted["id"])
    assert hiwater("check").status == 1


def test_only_a_declared_first_run_passes_unchecked():
    first, second, *later = sizes([28, 28] + [100] * 6)
    assert (check([first]).status, hiwater("check", "--accept").status) == (3, 0)
    add(second)
    assert hiwater("check").status == 0
    statuses = []
    for record in later:
        add(record)
        statuses.append(hiwater("check").status)
    assert statuses == [3, 1, 1, 1, 1, 1]


def test_memory_is_compared_across_models_of_cpu():
    def on(cpu, record):
        record["results"][0]["metrics"]["time"] = {"unit": "seconds", "value": 1}
        return record | {"machine": {"name": "m", "cpu": cpu}}

    for size, status in [(100, 1), (28, 3)]:
        *before, last = sizes([28] * 6 + [size])
        outcome = check([*(on("Old", record) for record in before), on("New", last)])
        found = {one["metric"]: one["verdict"] for one in outcome.json["verdicts"]}
        assert found == {"time": "unsure", "host_peak": "worse" if size > 28 else "same"}
        assert outcome.status == status


def test_commit_that_was_not_measured_neither_passes_nor_can_be_accepted():
    for _ in range(5):
        commit()
        hiwater("import", "-", input='{"results": [{"command": "case", "times": [1]}]}')
    assert hiwater("check").status == 0
    commit()
    assert [hiwater("check", *flags).status for flags in ([], ["--accept"])] == [3, 2]
    assert hiwater("check", "--commit", git("rev-parse", "HEAD~")).status == 0


def test_noise_seldom_fails_a_long_history():
    dice = np.random.default_rng(27)
    histories = [{f"case {n}": flat(dice, 50) for n in range(3)} for _ in range(60)]
    assert sum(check(records_from(history)).status != 0 for history in histories) <= 2


def test_pull_request_that_undoes_the_bases_latest_gain_fails():
    *base, last = sizes([68] * 8 + [28, 68])
    assert check([*base, as_pull_request(last)]).status == 1


def test_pull_request_is_not_blamed_for_a_case_that_its_base_has_broken():
    *before, base, last = records_from({"a": [1] * 6, "b": [1] * 6})
    assert check([*before, crashed(base), as_pull_request(crashed(last))]).status == 3
    assert hiwater("check", "--accept").status == 2


def test_step_fails_a_project_that_has_also_got_faster():
    assert check(records_from({"a": [4] * 8 + [2] * 8 + [1] * 8 + [3] * 8})).status == 1


def test_change_of_unknown_direction_does_not_pass_until_it_is_accepted():
    assert check(records_from({"a": [0.8] * 8 + [0.4] * 5}, metric="f1", unit="")).status == 3
    assert hiwater("check", "--accept").status == 0


def test_dip_at_the_edge_of_the_window_is_no_early_step():
    assert check(sizes([100] * 9 + [80] + [100] * 50)).status == 0


def of_a_command(records, command, cpu_time=1, **more):
    for record in records:
        (result,) = record["results"]
        result |= {"command": command.split(), "exit_status": 0}
        result["metrics"]["cpu_time"] = {"unit": "seconds", "value": cpu_time}
    records[-1]["results"][0] |= more
    return records


@pytest.mark.parametrize("commits", [1, 5])
@pytest.mark.parametrize(("waited", "status"), [(0, 1), (0.2, 1), (1, 0)])
def test_rise_in_wall_time_passes_only_if_a_busy_machine_explains_it(commits, waited, status):
    records = records_from({"a": [1] * 8 + [2] * commits})
    assert check(of_a_command(records, "./a", core_wait=waited)).status == status


def test_a_little_waiting_does_not_excuse_a_large_rise():
    records = records_from({"a": [1, 1.07, 0.94, 1.02, 1.7]})
    assert check(of_a_command(records, "./a", core_wait=0.01)).status == 1


def test_stored_time_of_a_harness_that_times_itself_does_not_pass():
    assert check(of_a_command(records_from({"a": [1] * 8}), "go test -bench .")).status == 3
