"""Hook wrappers that work with any pluggy, since every pytest run loads this plugin."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Generator
from typing import Any

import pytest

Wrapper = Callable[..., Generator[None, Any, Any]]


def wrapper(function: Wrapper) -> Wrapper:
    """Like `hookimpl(wrapper=True)`, which it emulates before pluggy 1.1."""
    try:
        return pytest.hookimpl(wrapper=True)(function)
    except TypeError:
        pass

    @functools.wraps(function)
    def old_style_wrapper(*arguments: Any) -> Generator[None, Any, None]:
        steps = function(*arguments)
        try:
            next(steps)
        except BaseException:
            failure = sys.exc_info()
            (yield)._excinfo = failure
            return
        outcome = yield
        try:
            if outcome.excinfo:
                steps.throw(outcome.excinfo[1])
            else:
                steps.send(outcome.get_result())
        except StopIteration as end:
            outcome.force_result(end.value)
        except BaseException:
            # Raising would skip the other wrappers' teardown, and old pluggy has no
            # force_exception.
            outcome._excinfo = sys.exc_info()

    # Old pluggy reads a hook's arguments without following `__wrapped__`.
    vars(old_style_wrapper)["__signature__"] = inspect.signature(function)
    return pytest.hookimpl(hookwrapper=True)(old_style_wrapper)
