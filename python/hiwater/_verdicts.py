"""`hiwater.compare`, `check`, `changes` and `report`."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager

from hiwater import _core
from hiwater._answers import Changes, Comparison, Report
from hiwater._records import Record, records_among
from hiwater._result import Path, Quantity, Result, path_text, share_of

Measured = Record | Result | Iterable[Record | Result]
Directions = Mapping[str, str] | None
"""For the names of metrics: "higher", "lower" or "ignore"."""


def _is_named(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


@contextmanager
def _as_path(source: Path | Measured) -> Iterator[str]:
    """What is in memory goes the way of any file, so that it is judged the same."""
    if isinstance(source, str | os.PathLike):
        yield path_text(source)
        return
    items = [source] if isinstance(source, Record | Result) else list(source)
    if not items or not all(isinstance(item, Record | Result) for item in items):
        raise TypeError("give a path, a commit, a result, a record, or a list of those two")
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "results")
        with open(path, "w", encoding="utf-8") as file:
            file.writelines(record.to_json() + "\n" for record in records_among(items))
        yield path


def _settings(
    threshold: Quantity | None, db: Path | None, better: Directions
) -> tuple[float | None, str | None, list[str]]:
    if not isinstance(better, Mapping | None):
        raise TypeError('better= takes a dict, such as {"rows": "higher"}')
    ways = [f"{name}={way}" for name, way in (better or {}).items()]
    return share_of(threshold), path_text(db) if db else None, ways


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

    With `baseline="impl=naive"` it takes one, and holds that parameter's other values against this.
    """
    if (new is None) == (baseline is None):
        raise TypeError("give two things to compare, or one and baseline=")
    given = [base] if new is None else [base, new]
    with ExitStack() as files:
        sides = [files.enter_context(_as_path(side)) for side in given]
        unnamed = ["the base", "the new results"][-len(given) :]
        labels = [
            path if _is_named(side) else label
            for side, path, label in zip(given, sides, unnamed, strict=True)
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
    """Compares results with the history, without storing them. With none, the newest stored.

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
    """Every lasting step and drift in the history. In `pattern`, `*` stands for anything."""
    return Changes(_core.changes(pattern, branch, *_settings(threshold, db, better)))


def report(
    *results: Path | Measured,
    branch: str | None = None,
    threshold: Quantity | None = None,
    better: Directions = None,
    db: Path | None = None,
) -> Report:
    """The page of the history, or of these results."""
    least, location, ways = _settings(threshold, db, better)
    with ExitStack() as files:
        paths = [files.enter_context(_as_path(source)) for source in results]
        parts = _core.report(paths, branch, least, location, ways)
        return Report(parts, [os.path.realpath(path) for path in paths], location)
