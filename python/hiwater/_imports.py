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


_observers: list[ImportObserver] = []


def _update_hook() -> None:
    _machinery._find_and_load = _observed_find_and_load if _observers else _find_and_load


def _observed_find_and_load(name: str, *arguments: Any, **keywords: Any) -> Any:
    if name in sys.modules:
        return _find_and_load(name, *arguments, **keywords)
    _machinery._find_and_load = _find_and_load  # The imports inside this one are part of it.
    observers = list(_observers)
    for observer in observers:
        observer.begin_import()
    try:
        return _find_and_load(name, *arguments, **keywords)
    finally:
        for observer in observers:
            observer.end_import()
        _update_hook()


@contextmanager
def observing_imports(observer: ImportObserver) -> Iterator[None]:
    _observers.append(observer)
    _update_hook()
    try:
        yield
    finally:
        _observers.remove(observer)
        _update_hook()
