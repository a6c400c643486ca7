"""A replacement for ROCm's VRAM leak tracker."""

from __future__ import annotations

import warnings

from hiwater import _core, _frameworks
from hiwater._devices import Device, devices


def _visible() -> list[Device]:
    parts = (part for device in devices() for part in device.slices or [device])
    return [Device(part) for part in parts if part["visible"]]


def get_num_of_devices() -> int:
    return len(_visible())


class mem_tracker:
    def __init__(self) -> None:
        self.test_name = ""
        self.num_devices = get_num_of_devices()
        self.init_used_mem: list[int | None] = []
        self.init_total_mem: list[int | None] = []
        self.used_mem: list[int | None] = []
        self.total_mem: list[int | None] = []
        self._check: _core.LeakCheck | None = None
        self._report: _core.LeakReport | None = None

    @staticmethod
    def _levels() -> tuple[list[int | None], list[int | None]]:
        now = _visible()
        return [device.memory_used for device in now], [device.memory_total for device in now]

    def start(self) -> None:
        _frameworks.free_pending_memory()
        self._check, self._report = _core.LeakCheck(0, 1, None), None
        self.init_used_mem, self.init_total_mem = self._levels()
        self.used_mem, self.total_mem = [], []

    def stop(self) -> None:
        self._stop_and_report()

    def _stop_and_report(self) -> _core.LeakReport:
        if self._check is None:
            raise RuntimeError("call start() first")
        _frameworks.free_pending_memory()
        self._report = self._check.check()
        self.used_mem, self.total_mem = self._levels()
        return self._report

    def validate(self, test_name: str) -> bool:
        """Adds to gpu_memory_leak_report.txt, and returns whether the test passed."""
        self.test_name = test_name
        report = self._report or self._stop_and_report()
        with open("gpu_memory_leak_report.txt", "a", encoding="utf-8") as file:
            file.write(report.tracker_lines(test_name))
        if report.verdict == "unknown":
            warnings.warn(f"{test_name}: {report.explanation}", RuntimeWarning, stacklevel=2)
        return report.verdict == "clean"
