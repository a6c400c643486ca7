#pragma once

#include "formats/format.hpp"

namespace hiwater {

/// The records in a file of any known format, which is told from the content. Empty if it is in
/// none.
std::vector<Record> read_any_format(const TextInput& input);

/// Empty unless the format can be read a part at a time.
std::vector<Record> read_in_slices(const std::string& source, const AppendBlock& append_block);

}  // namespace hiwater
