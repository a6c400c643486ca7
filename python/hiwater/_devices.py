"""`hiwater.devices`: the GPUs of this machine."""

from __future__ import annotations

import json
from typing import Any

from hiwater import _core


class Device(dict[str, Any]):
    """The fields of `hiwater devices --json`, as keys and as attributes. Unknown ones are None."""

    def __getattr__(self, field: str) -> Any:
        try:
            return self[field]
        except KeyError:
            raise AttributeError(field) from None


def inventory() -> tuple[list[Device], dict[str, str]]:
    """The devices, and for each vendor that has none, the reason."""
    answer = json.loads(_core.devices())
    return [Device(device) for device in answer["devices"]], answer["unavailable"]


def devices() -> list[Device]:
    """Every vendor's GPUs, as they are now."""
    return inventory()[0]
