"""What `versus`, `compare`, `check`, `changes` and `report` return."""

from __future__ import annotations

import json
import os
import warnings
from html import escape
from typing import Any

from hiwater import _core
from hiwater._result import Json, Path, Row, path_text


class Answer:
    """The output of an operation. It prints as the command does, and displays in a notebook."""

    _rows_key: str  # The key in `data` of the list that `rows` flattens.
    _stacklevel = 3

    def __init__(self, parts: dict[str, str]) -> None:
        self._parts = parts
        self.data: Json = json.loads(parts["json"])
        """The same as the command's JSON output."""
        for warning in parts.get("warnings", "").splitlines():
            warnings.warn(warning, stacklevel=self._stacklevel)

    @property
    def markdown(self) -> str:
        return self._parts["markdown"]

    def rows(self) -> list[Row]:
        """Flat dicts for `pandas.DataFrame`. Parameters are under "param.<name>"."""
        return [_flatten(entry) for entry in self.data[self._rows_key]]

    def __repr__(self) -> str:
        return self._parts["text"].rstrip()

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


def _flatten(entry: Json) -> Row:
    row: dict[str, Any] = {}
    for key, value in entry.items():
        row |= {f"param.{k}": v for k, v in value.items()} if key == "params" else {key: value}
    return row


class Comparison(Answer):
    """A verdict for each case and metric. The object is true if the comparison passed."""

    _rows_key = "verdicts"

    @property
    def verdicts(self) -> list[Json]:
        return list(self.data["verdicts"])

    @property
    def passed(self) -> bool:
        """Whether the command would exit 0: nothing is worse, broken or undecided."""
        return self._parts["gate"] == "passed"

    def __bool__(self) -> bool:
        return self.passed


class Changes(Answer):
    """A history's lasting steps and drifts, the worst first."""

    _rows_key = "changes"


class Report(Changes):
    """The HTML report. A notebook shows the whole page, and `print` lists its changes."""

    _stacklevel = 4

    def __init__(self, parts: dict[str, str], inputs: list[str], db: str | None) -> None:
        super().__init__(parts)
        self._inputs, self._db = inputs, db

    @property
    def html(self) -> str:
        return self._parts["html"]

    def write(self, path: Path) -> None:
        target = path_text(path)
        if _core.is_a_history(target, self._db) or os.path.realpath(target) in self._inputs:
            raise _core.Error(f"{target}: that file holds the results; choose another for the page")
        _core.write_page(target, self.html)

    def _repr_html_(self) -> str:
        # In an iframe, since the page has its own styles and scripts.
        frame = (
            '<iframe title="hiwater report" sandbox="allow-scripts allow-popups"'
            f' style="width:100%;height:640px;border:0" srcdoc="{escape(self.html)}"></iframe>'
        )
        return f"<div>{frame}</div>"
