"""Turns a context manager into a decorator, for plain, generator and async functions."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def wrapped(function: Function, within: Callable[[], AbstractContextManager[Any]]) -> Function:
    """Each call runs inside `within()`. A generator or coroutine stays inside until it ends."""

    def plain(*arguments: Any, **options: Any) -> Any:
        with within():
            return function(*arguments, **options)

    def generator(*arguments: Any, **options: Any) -> Any:
        with within():
            return (yield from function(*arguments, **options))

    async def coroutine(*arguments: Any, **options: Any) -> Any:
        with within():
            return await function(*arguments, **options)

    async def async_generator(*arguments: Any, **options: Any) -> Any:
        with within():
            async for item in function(*arguments, **options):
                yield item

    kinds: list[tuple[Callable[[Any], bool], Callable[..., Any]]] = [
        (inspect.isgeneratorfunction, generator),
        (inspect.iscoroutinefunction, coroutine),
        (inspect.isasyncgenfunction, async_generator),
    ]
    wrapper = next((wrap for is_kind, wrap in kinds if is_kind(function)), plain)
    return cast(Function, functools.update_wrapper(wrapper, function))


def require_eager(value: object) -> object:
    """Returns a call's value, or raises if it is a generator or coroutine that has yet to run."""
    if isinstance(value, CoroutineType):
        value.close()
    if isinstance(value, GeneratorType | CoroutineType | AsyncGeneratorType):
        raise TypeError(
            f"a function gave a {type(value).__name__}, so only making that would be measured;"
            " wrap it in one that runs it to its end"
        )
    return value
