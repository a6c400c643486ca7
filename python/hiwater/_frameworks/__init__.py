"""Adapters for the GPU libraries that the program has imported. This never imports one itself."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from hiwater._frameworks.cupy import CuPy
from hiwater._frameworks.framework import Framework, NoFigureError
from hiwater._frameworks.pyopencl import PyOpenCl
from hiwater._frameworks.rmm import Rmm
from hiwater._frameworks.torch import Torch
from hiwater._frameworks.xla import Jax, TensorFlow

KNOWN: dict[str, type[Framework]] = {
    "torch": Torch,
    "cupy": CuPy,
    "rmm": Rmm,
    "jax": Jax,
    "tensorflow": TensorFlow,
    "pyopencl": PyOpenCl,
}


def _safely(predicate: Callable[[], bool]) -> bool:
    """False if the call raises, as when a library is partly imported or its internals changed."""
    try:
        return predicate()
    except Exception:
        return False


def imported() -> list[Framework]:
    return [kind(sys.modules[name]) for name, kind in KNOWN.items() if sys.modules.get(name)]


def in_use() -> list[Framework]:
    return [framework for framework in imported() if _safely(framework.is_in_use)]


def is_capturing() -> bool:
    return any(_safely(framework.is_capturing) for framework in in_use())


def synchronize(queue: Any = None) -> None:
    """Waits for all libraries in use now, as the work may have started one. Errors propagate."""
    for framework in [] if is_capturing() else in_use():
        framework.synchronize()
    if queue is not None:
        queue.finish()


def free_pending_memory(queue: Any = None) -> None:
    """Frees memory that is only waiting to be freed: garbage, queued frees and cached blocks."""
    gc.collect()
    synchronize(queue)
    for framework in [] if is_capturing() else in_use():
        framework.empty_cache()


def current_stream(queue: Any = None) -> tuple[str, int]:
    if queue is not None:
        return "opencl", queue.int_ptr
    return next(filter(None, (framework.stream() for framework in in_use())), ("", 0))


def may_start_later() -> bool:
    """Whether calling a function could start a library, and so change how to wait for it."""
    dormant = (not _safely(framework.is_in_use) for framework in imported())
    return bool(sys.modules.get("jax")) or any(dormant)


def holds_jax_arrays(value: object) -> bool:
    jax = sys.modules.get("jax")
    return bool(
        jax
        and _safely(
            lambda: any(isinstance(leaf, jax.Array) for leaf in jax.tree_util.tree_leaves(value))
        )
    )


def make_waiter(for_jax: bool, for_streams: bool) -> Callable[[Any], Any] | None:
    """A function that waits for a call's GPU work and returns its value, or None if not needed."""
    waits = [
        framework.synchronize
        for framework in in_use()
        if _safely(framework.has_hidden_stream) or (for_streams and framework.stream())
    ]

    def wait_for(value: Any) -> Any:
        for wait in waits:
            wait()
        return sys.modules["jax"].block_until_ready(value) if for_jax else value

    return wait_for if waits or for_jax else None


class Allocators:
    """Tracks the imported libraries' allocators until `stop`. A library may start in between."""

    def __init__(self) -> None:
        self.tracked: list[Framework] = []
        self._start_bytes = 0
        self.error_message = ""
        """Why there are no figures, once an allocator has failed to give one."""
        for framework in filter(lambda f: _safely(f.has_allocator), imported()):
            was_in_use = _safely(framework.is_in_use)
            try:
                framework.start()
                self.tracked.append(framework)
                self._start_bytes += framework.live_bytes() if was_in_use else 0
            except Exception as error:
                self.error_message = self.error_message or (
                    _failure_reason(framework, error) if was_in_use else ""
                )

    @property
    def active(self) -> list[Framework]:
        return [f for f in self.tracked if _safely(f.is_in_use) and _safely(f.has_allocator)]

    def _sum(self, figure: Callable[[Framework], int]) -> int | str:
        total = 0
        for framework in self.active:
            try:
                total += figure(framework)
            except Exception as error:
                return _failure_reason(framework, error)
        return self.error_message or total

    def live_bytes(self) -> int:
        """The live bytes above the level at the start. Meaningless if `error_message` is set."""
        live = self._sum(lambda framework: framework.live_bytes())
        if isinstance(live, str):
            self.error_message = live
            return 0
        return live - self._start_bytes

    def figures(self) -> dict[str, int | str]:
        """The allocator metrics. Each is a number, or the reason that there is none."""
        if not (self.active or self.error_message):
            return {}
        live = self.live_bytes()
        peak = self._sum(lambda framework: framework.peak_bytes())
        return {"allocator_peak": peak, "allocator_live": self.error_message or live}

    def warnings(self) -> list[str]:
        found = []
        for framework in self.active:
            with suppress(Exception):
                found += framework.warnings()
        return found

    def stop(self) -> None:
        for framework in self.tracked:
            with suppress(Exception):  # The tracked allocator may have been replaced.
                framework.stop()


def _failure_reason(framework: Framework, error: Exception) -> str:
    if isinstance(error, NoFigureError):
        return str(error)
    return f"{type(framework).__name__}'s statistics failed: {error}"
