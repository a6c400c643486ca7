#pragma once

#include <functional>
#include <span>

#include "formats/format.hpp"

namespace hiwater {

/// Those of formats.def.
std::span<const Format> all_formats();

/// "its own records, ASV, … and nvidia-smi"
std::string titles_of_formats();

/// Whether the text has a JSON member that marks some format's files.
bool has_telltale_key(std::string_view text);

/// The records in a file of any known format, which is told from the content. Empty if it is in
/// none.
std::vector<Record> read_any_format(const TextInput& input);

/// Empty unless the format can be read a part at a time. `open` starts the file afresh.
std::vector<Record> read_in_slices(const std::string& source,
                                   const std::function<json::AppendBlock()>& open);

}  // namespace hiwater
