"""The interface that each GPU library's adapter implements."""

from __future__ import annotations

import ctypes
import os
from typing import Any


class NoFigureError(Exception):
    """An allocator cannot report a figure. The message says why."""


class Framework:
    """One library's allocator, tracked from `start` to `stop`. No method creates a GPU context."""

    loads_lazily = True
    """Whether the library's first uses take memory outside its allocator."""

    def __init__(self, module: Any) -> None:
        self.module = module

    def is_in_use(self) -> bool:
        """Whether the library is initialised. Until then, only `start` and `stop` may be called."""
        raise NotImplementedError

    def has_allocator(self) -> bool:
        return True

    def start(self) -> None: ...

    def stop(self) -> None: ...

    def is_capturing(self) -> bool:
        """Whether the stream is being captured into a graph, which any wait would invalidate."""
        return False

    def synchronize(self) -> None: ...

    def empty_cache(self) -> None: ...

    def stream(self) -> tuple[str, int] | None:
        """The API's name, and the handle of the library's current stream."""
        return None

    def has_hidden_stream(self) -> bool:
        """Whether the library queues asynchronous work on a stream that it does not expose."""
        return False

    def warnings(self) -> list[str]:
        return []

    def live_bytes(self) -> int:
        raise NotImplementedError

    def peak_bytes(self) -> int:
        """The peak of live bytes since `start`, above the level at `start`."""
        raise NotImplementedError


def has_cuda_context() -> bool:
    """Whether this thread has one. Asks the driver, since most runtime calls create a context."""
    try:
        driver = ctypes.CDLL("libcuda.so.1", os.RTLD_NOLOAD)
    except OSError:
        return False
    return bool(driver.cuCtxGetDevice(ctypes.byref(ctypes.c_int())) == 0)
