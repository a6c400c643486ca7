from __future__ import annotations

from contextlib import ExitStack

from hiwater._frameworks.framework import Framework, has_cuda_context


class CuPy(Framework):
    def is_in_use(self) -> bool:
        if self.module.cuda.runtime.is_hip:  # HIP has no real contexts.
            return bool(self.module.is_available())
        return has_cuda_context()

    def start(self) -> None:
        """CuPy's pool has no peak counter, so a hook samples its usage after each allocation."""

        def update_peak(_hook: object, **_details: object) -> None:
            self._peak = max(self._peak, self.live_bytes() - start_bytes)

        self._peak, start_bytes = 0, self.live_bytes() if self.is_in_use() else 0
        members = {"name": f"hiwater-{id(self)}", "malloc_postprocess": update_peak}
        self._hook = ExitStack()
        self._hook.enter_context(type("Hook", (self.module.cuda.MemoryHook,), members)())

    def stop(self) -> None:
        self._hook.close()

    def is_capturing(self) -> bool:
        return bool(self.module.cuda.get_current_stream().is_capturing())

    def synchronize(self) -> None:
        self.module.cuda.Device().synchronize()

    def empty_cache(self) -> None:
        self.module.fft.config.get_plan_cache().clear()  # Cached FFT plans hold pool memory.
        self.module.get_default_memory_pool().free_all_blocks()

    def stream(self) -> tuple[str, int]:
        cuda = self.module.cuda
        return "hip" if cuda.runtime.is_hip else "cuda", cuda.get_current_stream().ptr

    def live_bytes(self) -> int:
        return int(self.module.get_default_memory_pool().used_bytes())

    def peak_bytes(self) -> int:
        return self._peak
