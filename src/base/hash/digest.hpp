#pragma once

#include <string>
#include <string_view>

namespace hiwater {

/// The 128-bit XXH3 hash as 32 hexadecimal digits, stable across releases. It identifies content,
/// but is not cryptographic.
std::string digest_of(std::string_view bytes);

}  // namespace hiwater
