#pragma once

#include <malloc.h>

namespace hiwater {

/// What malloc has kept would be used again, and show as no growth.
inline void return_freed_memory() {
#ifdef __GLIBC__
  ::malloc_trim(0);
#endif
}

}  // namespace hiwater
