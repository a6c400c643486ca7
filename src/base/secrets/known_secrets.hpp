#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hiwater {

/// The values that are masked wherever they appear, longest first: the secrets in the environment
/// as it is now, and those that were added. A short or ordinary word, such as "postgres", is none.
const std::vector<std::string>& known_secrets();

void add_known_secret(std::string_view value);

}  // namespace hiwater
