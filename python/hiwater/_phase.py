"""`hiwater.phase`, as a context manager and as a decorator."""

from __future__ import annotations

import sys
from contextvars import ContextVar
from typing import Any, cast, overload

from hiwater import _core
from hiwater._wrapping import Function, wrapped

_IS_MEASURED = _core.is_measured()

_innermost: ContextVar[int] = ContextVar("phase", default=0)
"""The ticket of the phase that this thread or task is in."""


def _is_in_a_task() -> bool:
    """Uses `getattr`, since asyncio may be only partly imported."""
    running_loop = getattr(sys.modules["asyncio"], "_get_running_loop", None)
    return running_loop is not None and running_loop() is not None


class Phase:
    """A named phase. It may be entered any number of times, even concurrently."""

    __slots__ = ("_name", "_outer")

    def __init__(self, name: str) -> None:
        self._name = name
        self._outer: dict[int, int] = {}
        """Maps each open entry's ticket to the ticket that was innermost before it."""

    def __enter__(self) -> None:
        if not _IS_MEASURED:
            return
        outer = _innermost.get()
        # Tasks share a thread, whose innermost phase may be another task's, so name the parent.
        in_task = "asyncio" in sys.modules and _is_in_a_task()
        ticket = _core.start_phase(self._name, outer) if in_task else _core.push_phase(self._name)
        if ticket:
            self._outer[ticket] = outer
            _innermost.set(ticket)

    def __exit__(self, *exception: object) -> None:
        if not self._outer:
            return
        ticket = _innermost.get()
        if ticket in self._outer:
            _innermost.set(self._outer.pop(ticket))
        else:  # A generator may end out of order, or in another thread.
            ticket, _ = self._outer.popitem()
        _core.end_phase(ticket)

    def __call__(self, function: Function) -> Function:
        if isinstance(function, staticmethod | classmethod):
            return cast(Function, type(function)(self(function.__func__)))
        return wrapped(function, lambda: Phase(self._name))


@overload
def phase(function: Function, /) -> Function: ...
@overload
def phase(name: str) -> Phase: ...
def phase(name: Any) -> Any:
    """Names a block, or each call of a function, for the command that measures this program."""
    if isinstance(name, str):
        return Phase(name)
    if not callable(name) and not isinstance(name, classmethod):
        raise TypeError(f"a phase's name must be text, not {type(name).__name__}")
    return Phase(getattr(name, "__qualname__", "function"))(cast(Any, name))
