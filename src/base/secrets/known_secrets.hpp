#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hiwater {

/// The values that are masked wherever they appear, longest first: secrets found in the
/// environment, and those given to `add_known_secret`. Short or ordinary words, such as "postgres",
/// are excluded.
const std::vector<std::string>& known_secrets();

void add_known_secret(std::string_view value);

}  // namespace hiwater
