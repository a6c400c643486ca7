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

    members = {
        "name": "hiwater",
        "malloc_postprocess": allocated,
        "free_preprocess": freed,
        # These two surround the pool's own calls to the driver.
        "alloc_preprocess": lambda _hook, **_: tracer.hiwater_in_cupys_pool(True),
        "alloc_postprocess": lambda _hook, **_: tracer.hiwater_in_cupys_pool(False),
    }
    hook = type("Hook", (module.MemoryHook,), members)()

    def enter_hook() -> None:
        hook.__enter__()
        tracer.hiwater_cupy_hook_entered()

    enter_hook()

    # CuPy's memory hooks are per thread, so each new thread must enter this one.
    thread: Any = threading.Thread
    unhooked = thread._bootstrap_inner

    def hooked(self: object) -> None:
        enter_hook()
        unhooked(self)

    thread._bootstrap_inner = hooked


def _report_deallocations(tracer: Any, kind: type) -> None:
    """Patches the type's `tp_dealloc`, since its objects do not support weak references."""
    import ctypes

    get_slot = tracer.PyType_GetSlot
    get_slot.argtypes, get_slot.restype = [ctypes.py_object, ctypes.c_int], ctypes.c_void_p
    real = get_slot(kind, 52)  # 52 is Py_tp_dealloc.
    # tp_dealloc follows four 8-byte fields: ob_size, tp_name, tp_basicsize and tp_itemsize.
    slot = ctypes.c_void_p.from_address(id(kind) + object.__basicsize__ + 32)
    if slot.value != real or not (ours := tracer.hiwater_deallocation_for(real)):
        raise TypeError("its layout is unknown")
    slot.value = ours


def _follow_pyopencl(module: Any) -> None:
    tracer = _tracer()

    def reporting_block(allocate: Any, address: str) -> Any:
        # hiwater recognises the pool's own buffers by this function's name in their stack.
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
    """Hooks the package's pool at a later import, since its module is still being loaded now."""
    name, ready_attribute, start = {
        "cupy": ("cupy.cuda.memory_hook", "MemoryHook", _follow_cupy),
        "pyopencl": ("pyopencl._cl", "MemoryPool", _follow_pyopencl),
    }[package]

    class ImportWatcher:
        def find_spec(self, *_: object) -> None:
            if hasattr(sys.modules.get(name), ready_attribute) and self in sys.meta_path:
                # A new list, since the import that called this is still iterating over the old one.
                sys.meta_path = [finder for finder in sys.meta_path if finder is not self]
                with suppress(Exception):  # Driver-level tracing remains, and hiwater says so.
                    start(sys.modules[name])

    sys.meta_path = [ImportWatcher(), *sys.meta_path]
