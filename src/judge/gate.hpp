#pragma once

namespace hiwater {

/// What an answer comes to, for an exit status or a test. Unknown is never a pass.
enum class Gate { passed, failed, unknown };

}  // namespace hiwater
