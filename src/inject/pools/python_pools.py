"""Reports the blocks of CuPy's and pyopencl's pools to the tracer. See python_pools.cpp.

It runs inside the measured program, and must never raise there.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

ON_OPENCL = -1


def _tracer() -> Any:
    import ctypes

    tracer, number = ctypes.PyDLL(None), ctypes.c_uint64
    tracer.hiwater_block_allocated.argtypes = [ctypes.c_int, number, number, number]
    tracer.hiwater_block_freed.argtypes = [number]
    tracer.hiwater_block_refused.argtypes = [ctypes.c_int, number]
    tracer.hiwater_deallocation_for.argtypes = [ctypes.c_void_p]
    tracer.hiwater_deallocation_for.restype = ctypes.c_void_p
    return tracer


def _follow_cupy(module: Any) -> None:
    import threading

    tracer = _tracer()

    def allocated(_hook: object, device_id: int, mem_size: int, mem_ptr: int, **_: int) -> None:
        if mem_ptr:
            tracer.hiwater_block_allocated(device_id, mem_ptr, mem_ptr, mem_size)
        elif mem_size:
            tracer.hiwater_block_refused(device_id, mem_size)

    def freed(_hook: object, mem_ptr: int, **_: int) -> None:
        tracer.hiwater_block_freed(mem_ptr)

    members = {"name": "hiwater", "malloc_postprocess": allocated, "free_preprocess": freed}
    hook = type("Hook", (module.MemoryHook,), members)()
    hook.__enter__()

    # Each thread has hooks of its own.
    thread: Any = threading.Thread
    unhooked = thread._bootstrap_inner

    def hooked(self: object) -> None:
        hook.__enter__()
        unhooked(self)

    thread._bootstrap_inner = hooked


def _report_deallocations(tracer: Any, kind: type) -> None:
    """Its objects take no weak reference."""
    import ctypes

    get_slot = tracer.PyType_GetSlot
    get_slot.argtypes, get_slot.restype = [ctypes.py_object, ctypes.c_int], ctypes.c_void_p
    real = get_slot(kind, 52)  # Py_tp_dealloc, which follows the size, the name and two sizes.
    slot = ctypes.c_void_p.from_address(id(kind) + object.__basicsize__ + 32)
    if slot.value != real or not (ours := tracer.hiwater_deallocation_for(real)):
        raise TypeError("its layout is unknown")
    slot.value = ours


def _follow_pyopencl(module: Any) -> None:
    tracer = _tracer()

    def reporting_block(allocate: Any, address: str) -> Any:
        # hiwater knows the pool's own buffers by this name.
        def allocate_from_pyopencls_pool(pool: object, size: int) -> object:
            try:
                tracer.hiwater_in_pyopencls_pool(True)
                block = allocate(pool, size)
            except module.MemoryError:
                tracer.hiwater_block_refused(ON_OPENCL, size)
                raise
            finally:
                tracer.hiwater_in_pyopencls_pool(False)
            if size and block is not None:
                tracer.hiwater_block_allocated(ON_OPENCL, id(block), getattr(block, address), size)
            return block

        return allocate_from_pyopencls_pool

    def reporting_release(release: Any) -> Any:
        def reporting(block: object, *arguments: object, **options: object) -> object:
            tracer.hiwater_block_freed(id(block))
            return release(block, *arguments, **options)

        return reporting

    def wrap(kind: type, names: list[str], wrapper: Callable[..., Any], *details: str) -> None:
        for name in filter(lambda name: hasattr(kind, name), names):
            setattr(kind, name, wrapper(getattr(kind, name), *details))

    for pool, block, address in [
        ("MemoryPool", "PooledBuffer", "int_ptr"),
        ("SVMPool", "PooledSVM", "svm_ptr"),
    ]:
        _report_deallocations(tracer, getattr(module, block))
        wrap(getattr(module, block), ["release", "enqueue_release"], reporting_release)
        wrap(getattr(module, pool), ["__call__", "allocate"], reporting_block, address)


def follow(package: str) -> None:
    """Its module is only being loaded, so the work waits for the first import after that."""
    name, sign, start = {
        "cupy": ("cupy.cuda.memory_hook", "MemoryHook", _follow_cupy),
        "pyopencl": ("pyopencl._cl", "MemoryPool", _follow_pyopencl),
    }[package]

    class Waiter:
        def find_spec(self, *_: object) -> None:
            if hasattr(sys.modules.get(name), sign) and self in sys.meta_path:
                # The import that called this is still going through the old list.
                sys.meta_path = [finder for finder in sys.meta_path if finder is not self]
                with suppress(Exception):  # The driver's view is left, and hiwater says so.
                    start(sys.modules[name])

    sys.meta_path = [Waiter(), *sys.meta_path]
