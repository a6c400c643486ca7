"""The GPU libraries that the program has imported. None of them is ever imported from here."""

from __future__ import annotations

import gc
import sys
import threading
from contextlib import ExitStack
from typing import Any, ClassVar

from hiwater import _core


class Framework:
    """One library's allocator, followed from `start` to `stop`."""

    def __init__(self, module: Any) -> None:
        self.module = module

    def is_in_use(self) -> bool:
        return True

    def start(self) -> None: ...

    def stop(self) -> None: ...

    def synchronize(self) -> None: ...

    def empty_cache(self) -> None: ...

    def stream(self) -> tuple[str, int] | None:
        """The API and the handle of its current stream."""
        return None

    def live_bytes(self) -> int:
        raise NotImplementedError

    def peak_bytes(self) -> int:
        """The most that was live since `start`, above the level then."""
        raise NotImplementedError


class Torch(Framework):
    _following: ClassVar[list[Torch]] = []
    _level = _peak = 0

    def is_in_use(self) -> bool:
        return bool(self.module.cuda.is_initialized())

    def _devices(self) -> list[int]:
        """Touching any other device would make a context on it."""
        cuda = self.module.cuda
        count = cuda.device_count() if self.is_in_use() else 0
        return [d for d in range(count) if d == cuda.current_device() or cuda.memory_reserved(d)]

    def start(self) -> None:
        # There is one peak counter, so whoever is following it gets its value before the reset.
        for other in self._following:
            other._peak = other.peak_bytes()
        for device in self._devices():
            self.module.cuda.reset_peak_memory_stats(device)
        self._level, self._peak = self.live_bytes(), 0
        self._following.append(self)

    def stop(self) -> None:
        self._following.remove(self)

    def synchronize(self) -> None:
        for device in self._devices():
            self.module.cuda.synchronize(device)

    def empty_cache(self) -> None:
        self.module.cuda.empty_cache()

    def stream(self) -> tuple[str, int]:
        api = "hip" if self.module.version.hip else "cuda"
        return api, self.module.cuda.current_stream().cuda_stream

    def live_bytes(self) -> int:
        return sum(map(self.module.cuda.memory_allocated, self._devices()))

    def peak_bytes(self) -> int:
        peak: int = sum(map(self.module.cuda.max_memory_allocated, self._devices()))
        return max(self._peak, peak - self._level)


class CuPy(Framework):
    def is_in_use(self) -> bool:
        return bool(self.module.is_available())

    def start(self) -> None:
        """Its pool has no peak counter, so a hook looks after each allocation."""

        def look(_hook: object, **_details: object) -> None:
            self._peak = max(self._peak, self.live_bytes() - level)

        self._peak, level = 0, self.live_bytes()
        members = {"name": f"hiwater-{id(self)}", "malloc_postprocess": look}
        self._hook = ExitStack()
        self._hook.enter_context(type("Hook", (self.module.cuda.MemoryHook,), members)())

    def stop(self) -> None:
        self._hook.close()

    def synchronize(self) -> None:
        self.module.cuda.Device().synchronize()

    def empty_cache(self) -> None:
        self.module.get_default_memory_pool().free_all_blocks()

    def stream(self) -> tuple[str, int]:
        cuda = self.module.cuda
        return "hip" if cuda.runtime.is_hip else "cuda", cuda.get_current_stream().ptr

    def live_bytes(self) -> int:
        return int(self.module.get_default_memory_pool().used_bytes())

    def peak_bytes(self) -> int:
        return self._peak


class Rmm(Framework):
    def is_in_use(self) -> bool:
        return bool(self.module.is_initialized())

    def start(self) -> None:
        from importlib import import_module

        self._statistics = import_module("rmm.statistics")
        self._statistics.enable_statistics()
        self._statistics.push_statistics()

    def stop(self) -> None:
        self._statistics.pop_statistics()

    def stream(self) -> tuple[str, int]:
        return "cuda", 0

    def live_bytes(self) -> int:
        return int(self._statistics.get_statistics().current_bytes)

    def peak_bytes(self) -> int:
        return int(self._statistics.get_statistics().peak_bytes)


class PyOpenCl(Framework):
    """It has no counters, so `Buffer.__init__` is wrapped while anyone follows."""

    _following: ClassVar[list[_core.OpenClCounter]] = []
    _unwrapped: ClassVar[Any] = None
    _lock = threading.Lock()

    def is_in_use(self) -> bool:
        try:
            self._counter = _core.OpenClCounter()
        except _core.Error:  # Its own loader is there, and the system's is not.
            return False
        return True

    def start(self) -> None:
        with self._lock:
            if not self._following:
                unwrapped = PyOpenCl._unwrapped = self.module.Buffer.__init__

                def counted(buffer: Any, *arguments: Any, **options: Any) -> None:
                    unwrapped(buffer, *arguments, **options)
                    for counter in PyOpenCl._following:
                        counter.follow(buffer.int_ptr, buffer.size)

                self.module.Buffer.__init__ = counted
                _core.call_through_init(self.module.Buffer)
            self._following.append(self._counter)

    def stop(self) -> None:
        with self._lock:
            self._following.remove(self._counter)
            if not self._following:
                self.module.Buffer.__init__ = PyOpenCl._unwrapped

    def live_bytes(self) -> int:
        return self._counter.live()

    def peak_bytes(self) -> int:
        return self._counter.peak()


KNOWN = {"torch": Torch, "cupy": CuPy, "rmm": Rmm, "pyopencl": PyOpenCl}


def in_use() -> list[Framework]:
    found = (kind(sys.modules[name]) for name, kind in KNOWN.items() if sys.modules.get(name))
    return [framework for framework in found if framework.is_in_use()]


def synchronize(queue: Any = None) -> None:
    """Asks afresh, as the work may have been what started a library."""
    for framework in in_use():
        framework.synchronize()
    if queue is not None:
        queue.finish()


def tidy(queue: Any = None) -> None:
    """Frees whatever is only waiting to be freed."""
    gc.collect()
    synchronize(queue)
    for framework in in_use():
        framework.empty_cache()


def current_stream(queue: Any = None) -> tuple[str, int]:
    if queue is not None:
        return "opencl", queue.int_ptr
    return next(filter(None, (framework.stream() for framework in in_use())), ("", 0))


class Allocators:
    """Those of all the libraries in use, from now until `stop`."""

    def __init__(self) -> None:
        self.frameworks = in_use()
        for framework in self.frameworks:
            framework.start()
        self._level = self._live()

    def _live(self) -> int:
        return sum(framework.live_bytes() for framework in self.frameworks)

    def live_bytes(self) -> int:
        return self._live() - self._level

    def peak_bytes(self) -> int:
        return sum(framework.peak_bytes() for framework in self.frameworks)

    def stop(self) -> None:
        for framework in self.frameworks:
            framework.stop()
