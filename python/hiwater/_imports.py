"""Tells observers when a module is imported for the first time, and when that has ended."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol

# Python has no hook for the end of an import. Every import that is not yet in `sys.modules`,
# whether by a statement or by `importlib`, goes through this module's `_find_and_load`.
_machinery: Any = sys.modules["_frozen_importlib"]
_find_and_load = _machinery._find_and_load


class ImportObserver(Protocol):
    def begin_import(self) -> None: ...
    def end_import(self) -> None: ...


# Each observer, with the names that it has been told of. A module that is imported again and again,
# or that is missing, is no start-up cost after the first time.
_observers: dict[ImportObserver, set[str]] = {}


def _update_hook() -> None:
    _machinery._find_and_load = _observed_find_and_load if _observers else _find_and_load


def _observed_find_and_load(name: str, *arguments: Any, **keywords: Any) -> Any:
    observers = [observer for observer, names in list(_observers.items()) if name not in names]
    if name in sys.modules or not observers:
        return _find_and_load(name, *arguments, **keywords)
    _machinery._find_and_load = _find_and_load  # The imports inside this one are part of it.
    for observer in observers:
        _observers.get(observer, set()).add(name)
        observer.begin_import()
    try:
        return _find_and_load(name, *arguments, **keywords)
    finally:
        for observer in observers:
            observer.end_import()
        _update_hook()


# By such a file name, `warnings` skips this frame as it does the rest of the import machinery.
_observed_find_and_load.__code__ = _observed_find_and_load.__code__.replace(
    co_filename="<hiwater importlib._bootstrap>"
)


@contextmanager
def observing_imports(observer: ImportObserver) -> Iterator[None]:
    _observers[observer] = set()
    _update_hook()
    try:
        yield
    finally:
        del _observers[observer]
        _update_hook()
