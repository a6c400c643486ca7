"""Accepts an argument under two keywords: the original script's, and hiwater's earlier one."""

from __future__ import annotations

from typing import TypeVar

Value = TypeVar("Value")


def either(name: str, original: Value | None, ours: Value | None) -> Value:
    if original is not None and ours is None:
        return original
    if ours is not None and original is None:
        return ours
    raise TypeError(f"give the argument {name!r} once")
