#pragma once

namespace hiwater {

/// Calls `function`, which must not return. If `ulimit -s` is under 2 MiB, it and later threads get
/// 8 MiB stacks, since reading debug information alone takes hundreds of KiB. The limit itself is
/// not raised, because the measured command must inherit it unchanged.
void call_with_ample_stack(void (*function)());

}  // namespace hiwater
