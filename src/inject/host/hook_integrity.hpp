#pragma once

namespace hiwater::inject {

/// Whether a library has overwritten the code of the `mmap` or `munmap` hook since the first call.
bool has_lost_a_hook();

}  // namespace hiwater::inject
