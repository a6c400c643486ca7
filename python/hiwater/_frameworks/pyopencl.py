from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from hiwater import _core
from hiwater._frameworks.framework import Framework


class PyOpenCl(Framework):
    """pyopencl has no counters, so `Buffer.__init__` is wrapped while any instance is started."""

    loads_lazily = False
    _active_counters: ClassVar[list[_core.OpenClCounter]] = []
    _unwrapped: ClassVar[Any] = None
    _lock = threading.Lock()

    def is_in_use(self) -> bool:
        try:
            if not hasattr(self, "_counter"):
                self._counter = _core.OpenClCounter()
        except _core.Error:  # pyopencl bundles an OpenCL loader, but the system has none.
            return False
        return _core.call_through_init(self.module.Buffer)

    def has_allocator(self) -> bool:
        return self.is_in_use()

    def start(self) -> None:
        with self._lock:
            if not self._active_counters:
                unwrapped = PyOpenCl._unwrapped = self.module.Buffer.__init__

                def counted(buffer: Any, *arguments: Any, **options: Any) -> None:
                    unwrapped(buffer, *arguments, **options)
                    for counter in PyOpenCl._active_counters:
                        counter.follow(buffer.int_ptr, buffer.size)

                self.module.Buffer.__init__ = counted
            self._active_counters.append(self._counter)

    def stop(self) -> None:
        with self._lock:
            self._active_counters.remove(self._counter)
            if not self._active_counters:
                self.module.Buffer.__init__ = PyOpenCl._unwrapped

    def live_bytes(self) -> int:
        return self._counter.live()

    def peak_bytes(self) -> int:
        return self._counter.peak()


@contextmanager
def collect_used_queues() -> Iterator[list[Any]]:
    """Collects the queues on which pyopencl enqueues work, since it has no current queue."""
    native = sys.modules.get("pyopencl._cl")
    queues: list[Any] = []

    def recording_queue(enqueue: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*arguments: Any, **options: Any) -> Any:
            queue = arguments[0] if arguments else options.get("queue")
            if hasattr(queue, "finish") and queue not in queues:
                queues.append(queue)
            return enqueue(*arguments, **options)

        return wrapper

    originals = [
        (module, name, value)
        for module in (native, sys.modules.get("pyopencl"))
        if native and module
        for name, value in vars(module).items()
        if name.lstrip("_").startswith("enqueue_") and callable(value)
    ]
    for module, name, value in originals:
        setattr(module, name, recording_queue(value))
    try:
        yield queues
    finally:
        for module, name, value in originals:
            setattr(module, name, value)
