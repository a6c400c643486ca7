from __future__ import annotations

import gc
from typing import ClassVar

from hiwater._frameworks.framework import Framework
from hiwater._frameworks.torch_peaks import peak_since_reset, reset_peak_transparently, watch_resets


class Torch(Framework):
    _started: ClassVar[list[Torch]] = []
    _start_bytes = _peak = 0

    def is_in_use(self) -> bool:
        return bool(self.module.cuda.is_initialized())

    def has_allocator(self) -> bool:
        """PyTorch keeps no statistics for a pluggable allocator, such as RMM's."""
        return bool(self.module.cuda.get_allocator_backend() != "pluggable")

    def _devices(self) -> list[int]:
        """The devices with a context. Querying any other, even the current, would create one."""
        count = self.module.cuda.device_count() if self.is_in_use() else 0
        return list(filter(self.module._C._cuda_hasPrimaryContext, range(count)))

    @classmethod
    def _save_peaks(cls) -> None:
        """Saves each started instance's peak before PyTorch's one peak counter is reset."""
        for instance in cls._started:
            instance._peak = instance.peak_bytes()

    def start(self) -> None:
        self._save_peaks()
        watch_resets(self.module, self._save_peaks)
        for device in self._devices():
            reset_peak_transparently(self.module, device)
        self._start_bytes, self._peak = self.live_bytes(), 0
        self._started.append(self)

    def stop(self) -> None:
        self._started.remove(self)

    def is_capturing(self) -> bool:
        return bool(self.module.cuda.is_current_stream_capturing())

    def _has_graphs(self) -> bool:
        kinds = set(map(type, gc.get_objects()))
        return any(issubclass(kind, self.module.cuda.CUDAGraph) for kind in kinds)

    def synchronize(self) -> None:
        for device in self._devices():
            self.module.cuda.synchronize(device)

    def empty_cache(self) -> None:
        # The first matmul leaves a cuBLAS workspace in the allocator, so clear it, as PyTorch's own
        # leak check does. But a captured graph has its address, and would replay into freed memory.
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
        return max(self._peak, peak - self._start_bytes)
