#pragma once

// UCX and Open MPI overwrite the first instructions of `mmap`, `munmap` and their kin, so that
// their caches of registered memory hear of every unmapping. They find the functions with `dlsym`,
// which would give them this library's hooks. The hooks would then be lost, and the patchers would
// miss the calls that libc makes to itself. So they are given the functions that the hooks call.

namespace hiwater::inject {

/// The real function, if `caller` is in a library that patches `name`. Otherwise null.
void* symbol_for_code_patcher(const char* name, const void* caller);

}  // namespace hiwater::inject
