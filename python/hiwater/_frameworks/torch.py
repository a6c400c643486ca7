from __future__ import annotations

import gc
from typing import ClassVar

from hiwater._frameworks.framework import Framework
from hiwater._frameworks.torch_peaks import peak_since_reset, reset_unnoticed, watch_resets


class Torch(Framework):
    _following: ClassVar[list[Torch]] = []
    _level = _peak = 0

    def is_in_use(self) -> bool:
        return bool(self.module.cuda.is_initialized())

    def has_allocator(self) -> bool:
        """A pluggable one, such as RMM's, keeps no statistics here."""
        return bool(self.module.cuda.get_allocator_backend() != "pluggable")

    def _devices(self) -> list[int]:
        """Touching any other would make a context on it, even the current one."""
        count = self.module.cuda.device_count() if self.is_in_use() else 0
        return list(filter(self.module._C._cuda_hasPrimaryContext, range(count)))

    @classmethod
    def _keep_peaks(cls) -> None:
        """There is one peak counter, so whoever is following it gets its value before a reset."""
        for follower in cls._following:
            follower._peak = follower.peak_bytes()

    def start(self) -> None:
        self._keep_peaks()
        watch_resets(self.module, self._keep_peaks)
        for device in self._devices():
            reset_unnoticed(self.module, device)
        self._level, self._peak = self.live_bytes(), 0
        self._following.append(self)

    def stop(self) -> None:
        self._following.remove(self)

    def is_capturing(self) -> bool:
        return bool(self.module.cuda.is_current_stream_capturing())

    def _has_graphs(self) -> bool:
        kinds = set(map(type, gc.get_objects()))
        return any(issubclass(kind, self.module.cuda.CUDAGraph) for kind in kinds)

    def synchronize(self) -> None:
        for device in self._devices():
            self.module.cuda.synchronize(device)

    def empty_cache(self) -> None:
        # The first matmul leaves a workspace in the allocator. PyTorch's own leak check does this.
        # But a captured graph has the workspace's address, and would replay into freed memory.
        clear_workspaces = getattr(self.module._C, "_cuda_clearCublasWorkspaces", None)
        if clear_workspaces and not self._has_graphs():
            clear_workspaces()
        if self.has_allocator():
            self.module.cuda.empty_cache()

    def stream(self) -> tuple[str, int] | None:
        cuda, devices = self.module.cuda, self._devices()
        if not devices:
            return None
        device = cuda.current_device() if cuda.current_device() in devices else devices[0]
        return "hip" if self.module.version.hip else "cuda", cuda.current_stream(device).cuda_stream

    def live_bytes(self) -> int:
        return sum(map(self.module.cuda.memory_allocated, self._devices()))

    def peak_bytes(self) -> int:
        peak: int = sum(map(peak_since_reset, self._devices()))
        return max(self._peak, peak - self._level)
