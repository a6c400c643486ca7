"""One result of a record, with its figures as attributes."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING, Any

from hiwater import _core

Json = dict[str, Any]
Row = dict[str, Any]
Path = str | os.PathLike[str]
Quantity = str | float
"""A number in base units, or text such as "2GiB" or "300ms"."""


UNITS = _core.metric_units()
"""The unit of each metric in the catalogue. `Result` has an attribute for each."""

if TYPE_CHECKING:
    from hiwater._core import Figures
else:
    Figures = object


def in_base_units(quantity: Quantity, unit: str, where: str) -> float:
    return _core.parse_quantity(str(quantity), unit, where)


def threshold_fraction(threshold: Quantity | None) -> float | None:
    """A threshold as a fraction. As on the command line, "5%", 5 and 0.05 are the same."""
    if threshold is None:
        return None
    number = in_base_units(threshold, "percent", "threshold")
    return number / 100 if number >= 1 or "%" in str(threshold) else number


def path_text(path: Path) -> str:
    text = os.fsdecode(path)
    if "\0" in text:
        raise ValueError(f"{text!r}: a path cannot hold a null character")
    return text


class Result(Figures):
    """Figures in base units. An unknown figure is None, and `why` gives the reason."""

    def __init__(self, data: Json) -> None:
        self.data = data
        """The result as it appears in a record's JSON."""

    @property
    def name(self) -> str:
        return str(self.data["name"])

    @property
    def params(self) -> dict[str, str]:
        return dict(self.data.get("params", {}))

    @property
    def status(self) -> str:
        return str(self.data.get("status", "ok"))

    @property
    def exit_status(self) -> int | None:
        return self.data.get("exit_status")

    @property
    def phases(self) -> list[Result]:
        """The phases of a command, or the phases nested in a phase."""
        return [Result(phase) for phase in self.data.get("phases", [])]

    @property
    def count(self) -> int:
        """How often a phase was entered."""
        return int(self.data.get("count", 1))

    @property
    def timeline(self) -> dict[str, list[tuple[float, int]]]:
        """(seconds, bytes) for "host", and for "gpu" and "allocator" where they were tracked."""
        return {
            name: [(seconds, int(size)) for seconds, size in points]
            for name, points in self.data.get("timeline", {}).items()
            if points and name != "processes"
        }

    def value(self, metric: str) -> float | None:
        value: float | None = self.data["metrics"].get(metric, {}).get("value")
        return value

    def samples(self, metric: str = "time") -> list[float]:
        return list(self.data["metrics"].get(metric, {}).get("samples", []))

    def why(self, metric: str) -> str | None:
        """Why that figure is unknown, or is only a bound. None if it is exact."""
        figure: dict[str, str] = self.data["metrics"].get(metric, {})
        if self.value(metric) is None:
            return figure.get("unavailable", "it was not measured")
        return figure.get("incomplete") or figure.get("upper_bound")

    def __repr__(self) -> str:
        return _core.summary(record_line(self)).rstrip()

    def _repr_html_(self) -> str:
        from html import escape

        from hiwater._chart import chart_of

        charts = "".join(chart_of(name, points) for name, points in self.timeline.items())
        return f"<pre>{escape(repr(self))}</pre>{charts}"


class Figure:
    """A metric as an attribute. An instance attribute of the same name takes precedence."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.kind = int if UNITS[name] == "bytes" else float

    def __get__(self, result: Result | None, owner: type | None = None) -> float | None:
        value = None if result is None else result.value(self.name)
        return None if value is None else self.kind(value)


for _name in UNITS:
    setattr(Result, _name, Figure(_name))


def record_line(result: Result) -> str:
    """A record that holds only this result, as the JSON that the native core takes."""
    return json.dumps({"hiwater": 1, "results": [result.data]}, ensure_ascii=False)


def metric_of(name: str, figure: float | str) -> Json:
    """`figure` is a value, or the reason that there is none."""
    if isinstance(figure, str):
        return {"unit": UNITS[name], "value": None, "unavailable": figure}
    return {"unit": UNITS[name], "value": figure}
