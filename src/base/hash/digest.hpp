#pragma once

#include <string>
#include <string_view>

namespace hiwater {

/// 32 hexadecimal digits of XXH3, which is stable across releases. It tells content apart, and is
/// no defence against forgery.
std::string digest_of(std::string_view bytes);

}  // namespace hiwater
