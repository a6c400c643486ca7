"""`changes`, `check` and the report, beside asv and Apache Otava."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import HIWATER, has_corpus, print_table, wall_seconds
from tests.support import histories
from tests.support.browser import chromium
from tests.support.django_runs import by_hiwater, check_on_real_runs, django_suite, plant_and_find

Steps = list[tuple[int, bool]]
"""The commit of each change, and whether it went up."""


def by_asv(values: Any) -> Steps:
    """As `asv publish` finds regressions, and the same on the inverse for the gains."""
    from asv.step_detect import detect_regressions, detect_steps

    levels = detect_steps([None if np.isnan(value) else value for value in values])
    inverse = [(a, b, 1 / level, 1 / low, noise / level**2) for a, b, level, low, noise in levels]
    return [
        (regression[1], own is levels)
        for own in (levels, inverse)
        for regression in detect_regressions(own, threshold=0.01)[2] or []
    ]


def by_otava(values: Any) -> Steps:
    from otava.analysis import compute_change_points

    present = np.flatnonzero(~np.isnan(values))
    try:
        points, _ = compute_change_points(list(values[present]))
    except ValueError:
        print("Otava failed on one series, which counts as finding nothing.")
        return []
    return [(present[p.index], p.stats.mean_2 > p.stats.mean_1) for p in points]


PEERS = [by_asv, by_otava]


def changes_on_made_up_histories() -> bool:
    """Of 100 histories of 200 commits with 2% noise: those with a false alarm, or a true find."""
    dice, rows, met = np.random.default_rng(8), [], True

    def by_each(made: Any) -> list[list[Steps]]:
        return [histories.steps_up_and_down(made), *(list(map(peer, made)) for peer in PEERS)]

    for name, make in histories.QUIET.items():
        alarms = [sum(map(bool, found)) for found in by_each([make(dice) for _ in range(100)])]
        rows.append([f"alarms: {name}", "≤ 2", *alarms])
        met = met and alarms[0] <= 2
    for name, (*_, within, bar) in histories.STEPS.items():
        made, places = zip(*(histories.with_step(name, dice) for _ in range(100)), strict=True)
        finds = [histories.count_located(found, places, within) for found in by_each(made)]
        rows.append([f"finds: {name}, within {within}", f"≥ {bar}", *finds])
        met = met and finds[0] >= bar
    print_table(["history", "bar", "hiwater", "asv", "Otava"], rows)
    return met


def series_by_series(peer: Callable[[Any], Steps]) -> Callable[[dict[str, Any]], dict[str, Steps]]:
    known: dict[bytes, Steps] = {}

    def find(suite: dict[str, Any]) -> dict[str, Steps]:
        for values in suite.values():
            if values.tobytes() not in known:
                known[values.tobytes()] = peer(values)
        return {name: known[values.tobytes()] for name, values in suite.items()}

    return find


def changes_on_django() -> bool:
    """+10% in 8 benchmarks at a time, 10 times. Targets: 85% located, and 4 other changes."""
    if not has_corpus():
        return False
    rows, met = [], True
    for python in ("3.9", "3.12"):
        suite = django_suite(python)
        finders = [by_hiwater, *map(series_by_series, PEERS)]
        scores = [plant_and_find(suite, find, np.random.default_rng(8), 10) for find in finders]
        size = f"{len(suite)} × {len(next(iter(suite.values())))}"
        rows.append([f"Python {python}, {size}", *(f"{a:.0%}, {b:.1f}" for a, b in scores)])
        met = met and scores[0][0] >= 0.85 and scores[0][1] <= 4
    print_table(["series × runs", "hiwater", "asv", "Otava"], rows)
    return met


def changes_speed() -> bool:
    """The whole command on 30 series, beside asv's detection alone. Targets: 10 times, linear."""
    dice, rows, ours, theirs = np.random.default_rng(8), [], [], []
    for commits in (1_000, 10_000):
        steps = (histories.flat(dice, commits) for _ in range(30))
        suite = {
            str(n): histories.stepped(row, dice.integers(commits), 1.1)
            for n, row in enumerate(steps)
        }
        histories.keep(histories.records_from(suite))
        ours.append(statistics.median(wall_seconds([HIWATER, "changes"]) for _ in range(5)))
        began = time.perf_counter()
        for values in suite.values():
            by_asv(values)
        theirs.append(time.perf_counter() - began)
        rows.append(
            [
                f"{commits:,}",
                f"{ours[-1]:.2f} s",
                f"{theirs[-1]:.1f} s",
                f"{theirs[-1] / ours[-1]:.0f}",
            ]
        )
    print_table(["commits", "hiwater", "asv", "times sooner"], rows)
    return all(b >= 10 * a for a, b in zip(ours, theirs, strict=True)) and ours[1] <= 12 * ours[0]


def check_false_alarms() -> bool:
    """Of 100 suites of 30 commits: false alarms (at most 5), and finds of +20% in one case."""
    dice, rows, met = np.random.default_rng(8), [], True

    def worse_in(suite: dict[str, Any]) -> list[str]:
        histories.keep(histories.records_from(suite))
        answer = subprocess.run([HIWATER, "check", "--json=-"], capture_output=True).stdout
        return [v["name"] for v in json.loads(answer)["verdicts"] if v["verdict"] == "worse"]

    def passes(suite: dict[str, Any]) -> bool:
        histories.keep(histories.records_from(suite))
        return subprocess.run([HIWATER, "check"], capture_output=True).returncode == 0

    for name, noise, runners in [
        ("2% noise", histories.flat, [1.0]),
        ("and a heavy tail", histories.heavy_tailed, [1.0]),
        ("and runners 20% apart", histories.flat, [1.0, 1.2]),
    ]:
        row = [name]
        for size in (1, 500):
            alarms = finds = 0
            for speeds in dice.choice(runners, (100, 31)):
                suite = {str(n): noise(dice, 31) * speeds for n in range(size)}
                alarms += not passes(suite)
                finds += "0" in worse_in(suite | {"0": histories.stepped(suite["0"], 30, 1.2)})
            row.append(f"{alarms}, {finds}")
            met = met and alarms <= 5
        rows.append(row)
    print_table(["history", "1 case", "500 cases"], rows)
    return met


def found_with_hindsight(suite: dict[str, Any]) -> float:
    """The share of +20% steps over the bar, in sigmas, that only 5% of the real runs pass."""
    logs, z_scores, sigmas = np.log(list(suite.values())), [], []
    median: Any = np.ma.median
    for run in range(50, logs.shape[1]):
        window = np.ma.masked_invalid(logs[:, run - 50 : run + 1])
        window -= median(window[:, :-1], axis=1, keepdims=True)
        common = median(window, axis=0)
        slopes = (window * common)[:, :-1].sum(1) / (common**2 + 0 * window)[:, :-1].sum(1)
        rest = window - slopes[:, None] * common
        sigmas.append(rest[:, :-1].std(1))
        z_scores.append((rest[:, -1] - median(rest[:, -16:-1], axis=1)) / sigmas[-1])
    scores = np.ma.array(z_scores)
    bar = np.quantile(scores.max(1).compressed(), 0.95)
    return float((scores + np.ma.divide(np.log(1.2), np.ma.array(sigmas)) > bar).mean())


def check_on_django() -> bool:
    """+20% in one benchmark at a random run, 300 times. Target: 80% fail at once."""
    if not has_corpus():
        return False
    rows, met = [], True
    for python in ("3.9", "3.12"):
        suite = django_suite(python)
        shares = check_on_real_runs(suite, np.random.default_rng(8), 300)
        rows.append([python, *(f"{share:.0%}" for share in (*shares, found_with_hindsight(suite)))])
        met = met and shares[1] >= 0.8
    print_table(["Python", "untouched runs fail", "at once", "by the next", "hindsight"], rows)
    return met


def report_of_django() -> bool:
    """Medians of 5. Targets: made in under 2 s, and showing a chart in under 1 s."""
    if not has_corpus():
        return False
    django_suite("3.9")
    made = [wall_seconds([HIWATER, "report", "--db=django.db", "-o", "r.html"]) for _ in range(5)]
    opened = []
    with chromium() as browser:
        for _ in range(5):
            page = browser.new_page()
            began = time.perf_counter()
            page.goto(Path("r.html").absolute().as_uri())
            page.wait_for_selector("canvas")
            opened.append(time.perf_counter() - began)
            page.close()
    seconds = [statistics.median(made), statistics.median(opened)]
    size = f"{Path('r.html').stat().st_size / 1e6:.1f} MB"
    print_table(["size", "made in", "opens in"], [[size, *(f"{s:.2f} s" for s in seconds)]])
    return seconds[0] < 2 and seconds[1] < 1


BENCHMARKS = [
    changes_on_made_up_histories,
    changes_on_django,
    changes_speed,
    check_false_alarms,
    check_on_django,
    report_of_django,
]
