#pragma once

#include "formats/format.hpp"

namespace hiwater {

/// The records in a file of any known format, which is told from the content. Empty if it is in
/// none.
std::vector<Record> read_any_format(const TextInput& input);

}  // namespace hiwater
