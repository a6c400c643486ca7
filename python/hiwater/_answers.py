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
    """It prints as the command does, and shows in a notebook."""

    _listed: str
    _stacklevel = 3

    def __init__(self, parts: dict[str, str]) -> None:
        self._parts = parts
        self.data: Json = json.loads(parts["json"])
        """As the command's JSON has it."""
        for warning in parts.get("warnings", "").splitlines():
            warnings.warn(warning, stacklevel=self._stacklevel)

    @property
    def markdown(self) -> str:
        return self._parts["markdown"]

    def rows(self) -> list[Row]:
        """Flat dicts, as `pandas.DataFrame` takes them. Parameters are "param.<name>"."""
        return [_flat(entry) for entry in self.data[self._listed]]

    def __repr__(self) -> str:
        return self._parts["text"].rstrip()

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


def _flat(entry: Json) -> Row:
    row: dict[str, Any] = {}
    for key, value in entry.items():
        row |= {f"param.{k}": v for k, v in value.items()} if key == "params" else {key: value}
    return row


class Comparison(Answer):
    """A verdict for each case and metric. It is true if it has passed."""

    _listed = "verdicts"

    @property
    def verdicts(self) -> list[Json]:
        return list(self.data["verdicts"])

    @property
    def passed(self) -> bool:
        """The command would exit 0: nothing is worse, broken or undecided."""
        return self._parts["gate"] == "passed"

    def __bool__(self) -> bool:
        return self.passed


class Changes(Answer):
    """A history's lasting steps and drifts, the worst first."""

    _listed = "changes"


class Report(Changes):
    """The HTML page. A notebook shows it whole; printed, it lists its changes."""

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
        # In a frame, since the page has styles and scripts of its own.
        frame = (
            '<iframe title="hiwater report" sandbox="allow-scripts allow-popups"'
            f' style="width:100%;height:640px;border:0" srcdoc="{escape(self.html)}"></iframe>'
        )
        return f"<div>{frame}</div>"
