#pragma once

namespace hiwater {

/// Calls a function that never returns, with the usual 8 MiB of stack, and gives later threads as
/// much, whatever `ulimit -s` says. That limit is meant for the measured command, which inherits it
/// unchanged. Reading debug information alone takes hundreds of kibibytes.
void call_with_ample_stack(void (*function)());

}  // namespace hiwater
