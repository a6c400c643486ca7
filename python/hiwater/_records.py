"""Loading, saving and querying records."""

from __future__ import annotations

import datetime
import functools
import json
from collections.abc import Iterable
from typing import overload

from hiwater import _core
from hiwater._answers import Answer
from hiwater._result import Json, Path, Result, Row, path_text

CommitOrDate = str | datetime.date


class Record:
    """Results, with the machine and the commit on which they were measured."""

    def __init__(self, data: Json) -> None:
        self.data = data

    @classmethod
    def _from_json_line(cls, line: str) -> Record:
        """The JSON is parsed on first use, since dicts take ten times as much memory."""
        record = cls.__new__(cls)
        vars(record)["_line"] = line
        return record

    @functools.cached_property
    def data(self) -> Json:
        parsed: Json = json.loads(vars(self).pop("_line"))
        return parsed

    @classmethod
    def of(cls, *results: Result) -> Record:
        """A record of these results, with the current time, machine and checked-out commit."""
        context = json.loads(_core.new_record(True, True))
        return cls(context | {"results": [result.data for result in results]})

    @property
    def results(self) -> list[Result]:
        return [Result(data) for data in self.data["results"]]

    def to_json(self) -> str:
        return json.dumps(self.data, allow_nan=False, ensure_ascii=False)

    def __repr__(self) -> str:
        return _core.table(self.to_json()).rstrip()


def as_records(items: Iterable[Record | Result]) -> list[Record]:
    """The given records, plus one new record that holds all the individual results."""
    given = list(items)
    records = [item for item in given if isinstance(item, Record)]
    if results := [item for item in given if not isinstance(item, Record)]:
        records.append(Record.of(*results))
    return records


def load(*paths: Path, columns: str = "") -> list[Record]:
    """The records in files and folders of any format that `hiwater show` reads."""
    lines = _core.read_paths([path_text(path) for path in paths], columns)
    return [Record(json.loads(line)) for line in lines]


def save(*items: Record | Result, db: Path | None = None) -> int:
    """Adds records to the history, and bare results as one record. Returns how many were new."""
    lines = [record.to_json() for record in as_records(items)]
    return _core.save(lines, path_text(db) if db else None)


@overload
def history(db: Path | None = None) -> list[Record]: ...
@overload
def history(
    db: Path | None = None,
    *,
    name: str | None = None,
    metric: str | None = None,
    since: CommitOrDate | None = None,
    until: CommitOrDate | None = None,
) -> list[Row]: ...
def history(
    db: Path | None = None,
    *,
    name: str | None = None,
    metric: str | None = None,
    since: CommitOrDate | None = None,
    until: CommitOrDate | None = None,
) -> list[Record] | list[Row]:
    """Every stored record, oldest first; or, given any keyword, the `rows` of just those figures.

    In `name` and `metric`, `*` matches anything. `since` and `until` are commits or dates.
    """
    location = path_text(db) if db else None
    if name is metric is since is until is None:
        return [Record._from_json_line(line) for line in _core.history(location)]
    start, end = (m.isoformat() if isinstance(m, datetime.date) else m for m in (since, until))
    return rows(
        map(Record._from_json_line, _core.figures(location, name or "", metric or "", start, end))
    )


def _rows_of(item: Record | Result | Answer | Row) -> list[Row]:
    if isinstance(item, Answer):
        return item.rows()
    if isinstance(item, dict):
        return [item]
    context, results = (item.data, item.results) if isinstance(item, Record) else ({}, [item])
    return [
        {
            "started": context.get("started"),
            "machine": context.get("machine", {}).get("name"),
            "commit": (context.get("commit") or {}).get("hash"),
            "name": result.name,
            **{f"param.{key}": value for key, value in result.params.items()},
            "status": result.status,
            "metric": key,
            "unit": figure["unit"],
            "value": figure["value"],
            **{mark: figure[mark] for mark in ("incomplete", "upper_bound") if mark in figure},
        }
        for result in results
        for key, figure in result.data["metrics"].items()
    ]


def rows(
    records: Iterable[Record | Result | Answer | Row] | Record | Result | Answer,
    *,
    name: str | None = None,
    metric: str | None = None,
) -> list[Row]:
    """One flat dict per figure, for `pandas.DataFrame`. Parameters are under "param.<name>"."""
    return [
        row
        for item in ([records] if isinstance(records, Record | Result | Answer) else records)
        for row in _rows_of(item)
        if name in (None, row["name"]) and metric in (None, row["metric"])
    ]
