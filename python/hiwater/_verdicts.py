"""`hiwater.compare`, `check`, `changes` and `report`."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager

from hiwater import _core
from hiwater._answers import Changes, Comparison, Report
from hiwater._records import Record, as_records
from hiwater._result import Path, Quantity, Result, path_text, threshold_fraction

Measured = Record | Result | Iterable[Record | Result]
Directions = Mapping[str, str] | None
"""Maps a metric's name to the direction that is better: "higher", "lower" or "ignore"."""


def _is_path_or_commit(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


@contextmanager
def _as_path(source: Path | Measured) -> Iterator[str]:
    """Writes in-memory results to a temporary file, so that they are judged like any file."""
    if isinstance(source, str | os.PathLike):
        yield path_text(source)
        return
    items = [source] if isinstance(source, Record | Result) else list(source)
    if not items or not all(isinstance(item, Record | Result) for item in items):
        raise TypeError("give a path, a commit, a result, a record, or a list of those two")
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "results")
        with open(path, "w", encoding="utf-8") as file:
            file.writelines(record.to_json() + "\n" for record in as_records(items))
        yield path


def _settings(
    threshold: Quantity | None, db: Path | None, better: Directions
) -> tuple[float | None, str | None, list[str]]:
    if not isinstance(better, Mapping | None):
        raise TypeError('better= takes a dict, such as {"rows": "higher"}')
    directions = [f"{name}={direction}" for name, direction in (better or {}).items()]
    return threshold_fraction(threshold), path_text(db) if db else None, directions


def compare(
    base: Path | Measured,
    new: Path | Measured | None = None,
    *,
    baseline: str | None = None,
    threshold: Quantity | None = None,
    better: Directions = None,
    db: Path | None = None,
) -> Comparison:
    """Compares files, folders, stored commits, or results and records.

    With `baseline="impl=naive"`, give only `base`: the parameter's other values are compared with
    that one.
    """
    if (new is None) == (baseline is None):
        raise TypeError("give two things to compare, or one and baseline=")
    given = [base] if new is None else [base, new]
    with ExitStack() as files:
        sides = [files.enter_context(_as_path(side)) for side in given]
        default_labels = ["the base", "the new results"][-len(given) :]
        labels = [
            path if _is_path_or_commit(side) else label
            for side, path, label in zip(given, sides, default_labels, strict=True)
        ]
        return Comparison(_core.compare(sides, labels, baseline, *_settings(threshold, db, better)))


def check(
    *results: Path | Measured,
    commit: str | None = None,
    base: str | None = None,
    threshold: Quantity | None = None,
    better: Directions = None,
    db: Path | None = None,
    accept: bool = False,
) -> Comparison:
    """Compares results with the history, without storing them. By default, the newest stored ones.

    With `accept`, it first records that the stored results of the commit are intended.
    """
    if results and commit:
        raise TypeError("results and commit= each say what to check; give one")
    with ExitStack() as files:
        paths = [files.enter_context(_as_path(source)) for source in results]
        settings = _settings(threshold, db, better)
        return Comparison(_core.check(paths, commit, base, *settings, accept))


def changes(
    pattern: str = "",
    *,
    branch: str | None = None,
    threshold: Quantity | None = None,
    better: Directions = None,
    db: Path | None = None,
) -> Changes:
    """Every lasting step and drift in the history. In `pattern`, `*` matches anything."""
    return Changes(_core.changes(pattern, branch, *_settings(threshold, db, better)))


def report(
    *results: Path | Measured,
    branch: str | None = None,
    threshold: Quantity | None = None,
    better: Directions = None,
    db: Path | None = None,
) -> Report:
    """The HTML report of the history, or of these results."""
    min_change, location, directions = _settings(threshold, db, better)
    with ExitStack() as files:
        paths = [files.enter_context(_as_path(source)) for source in results]
        parts = _core.report(paths, branch, min_change, location, directions)
        return Report(parts, [os.path.realpath(path) for path in paths], location)
