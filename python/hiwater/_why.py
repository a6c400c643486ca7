"""`hiwater.why`, for a command, a block or a function."""

from __future__ import annotations

import inspect
import json
import linecache
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from hiwater import _core
from hiwater._command import measure_command
from hiwater._measure import Measurement
from hiwater._result import Json, record_line


class Explanation(Measurement):
    """A result whose host peak is attributed to source lines. A block's is filled in at its end."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__(name, None, "50ms")

    @property
    def lines(self) -> list[Json]:
        """The lines as rows for pandas, largest first. Their `bytes` add up to `host_peak`."""
        return self._lines_of("host")

    @property
    def gpu_lines(self) -> list[Json]:
        """Like `lines`, at the GPU's peak. Only for a command."""
        return self._lines_of("gpu")

    @property
    def cpu_lines(self) -> list[Json]:
        """The lines by CPU time. Their `seconds` add up to a command's `cpu_time`."""
        return self._lines_of("cpu")

    def _lines_of(self, profile: str) -> list[Json]:
        lines: list[Json] = json.loads(_core.profile_lines(record_line(self), profile))
        return lines

    @contextmanager
    def _measuring(self) -> Iterator[None]:
        profile = _core.OwnProfile()
        try:
            with super()._measuring():
                try:
                    yield
                finally:
                    profile.stop()
        finally:
            (self.data,) = json.loads(profile.explain(record_line(self)))
            del profile  # A traceback would keep it alive, and only one may exist at a time.
            self._add_sources_of_cells()

    def __enter__(self) -> Explanation:
        super().__enter__()
        return self

    def __exit__(self, *exception: Any) -> None:
        super().__exit__(*exception)
        ipython = sys.modules.get("IPython")
        if ipython and ipython.get_ipython():
            ipython.display.display(self)

    def _add_sources_of_cells(self) -> None:
        """Takes source lines from `linecache`, since a notebook's cells are not files."""
        why = self.data.get("why", {})
        failure = [why["out_of_memory"]] if "out_of_memory" in why else []
        tables = ("host", "host_growth", "host_kept", "growing")
        for row in [*(row for name in tables for row in why.get(name, [])), *failure]:
            frame = row["stack"][row["site"]] if "site" in row else {}
            if "source" not in row and frame.get("file") in linecache.cache:
                row["source"] = linecache.getline(frame["file"], frame["line"]).strip()


def why(
    subject: Sequence[str | os.PathLike[str]] | Callable[[], object] | None = None,
    /,
    *,
    name: str | None = None,
    **options: Any,
) -> Explanation:
    """Runs a command or calls a function, and finds the lines that hold host memory at the peak.

    With neither, use it in `with`, or as a decorator. A command takes the options of `run`.
    """
    explanation = Explanation(name)
    if subject is not None and not callable(subject):
        explanation.data = measure_command("why", subject, name=name, **options)
        return explanation
    if options:
        raise TypeError(f"only a command takes {', '.join(options)}")
    if subject is not None:
        if inspect.iscoroutinefunction(subject) or inspect.isgeneratorfunction(subject):
            raise TypeError("calling this runs none of its code; decorate it with @why() instead")
        explanation(subject)()
    return explanation
