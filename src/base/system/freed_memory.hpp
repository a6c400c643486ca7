#pragma once

#include <malloc.h>

namespace hiwater {

/// Returns malloc's free memory to the kernel. Otherwise the next measured code would reuse those
/// resident pages, and its RSS would not grow.
inline void return_freed_memory() {
#ifdef __GLIBC__
  ::malloc_trim(0);
#endif
}

}  // namespace hiwater
