"""One result of a record, with its figures as attributes."""

from __future__ import annotations

import json
from typing import Any, Generic, TypeVar

from hiwater import _core

Json = dict[str, Any]
Quantity = str | float
"""A number in base units, or text such as "2GiB" or "300ms"."""

Number = TypeVar("Number", int, float)

UNITS: dict[str, str] = {}
"""Of each figure that a `Result` has as an attribute."""


def in_base_units(quantity: Quantity, unit: str, where: str) -> float:
    return _core.parse_quantity(str(quantity), unit, where)


class Figure(Generic[Number]):
    def __init__(self, kind: type[Number], unit: str) -> None:
        self.kind: type[Number] = kind
        self.unit = unit

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name
        UNITS[name] = self.unit

    def __get__(self, result: Result | None, owner: type | None = None) -> Number | None:
        value = None if result is None else result.value(self.name)
        return None if value is None else self.kind(value)


class Result:
    """Figures in base units. One that is unknown is None, and `why` gives the reason."""

    time = Figure(float, "seconds")
    cpu_time = Figure(float, "seconds")
    gpu_time = Figure(float, "seconds")
    launch_time = Figure(float, "seconds")
    host_peak = Figure(int, "bytes")
    host_growth = Figure(int, "bytes")
    gpu_peak = Figure(int, "bytes")
    gpu_growth = Figure(int, "bytes")
    gpu_allocated = Figure(int, "bytes")
    gpu_leaked = Figure(int, "bytes")
    allocator_peak = Figure(int, "bytes")
    allocator_live = Figure(int, "bytes")
    gpu_util = Figure(float, "percent")
    gpu_util_peak = Figure(float, "percent")
    gpu_energy = Figure(float, "joules")

    def __init__(self, data: Json) -> None:
        self.data = data
        """The result as a record's JSON has it."""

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

    def value(self, metric: str) -> float | None:
        value: float | None = self.data["metrics"].get(metric, {}).get("value")
        return value

    def samples(self, metric: str = "time") -> list[float]:
        return list(self.data["metrics"].get(metric, {}).get("samples", []))

    def why(self, metric: str) -> str | None:
        """Why that figure is unknown, if it is."""
        if self.value(metric) is not None:
            return None
        return str(self.data["metrics"].get(metric, {}).get("unavailable", "it was not measured"))

    def __repr__(self) -> str:
        return _core.summary(json.dumps({"hiwater": 1, "results": [self.data]})).rstrip()

    def _repr_html_(self) -> str:
        from html import escape

        return f"<pre>{escape(repr(self))}</pre>"


def metric_of(name: str, figure: float | str) -> Json:
    """`figure` is a value, or the reason that there is none."""
    if isinstance(figure, str):
        return {"unit": UNITS[name], "value": None, "unavailable": figure}
    return {"unit": UNITS[name], "value": figure}
