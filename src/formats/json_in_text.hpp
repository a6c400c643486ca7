#pragma once

// Finds JSON objects among other console output. An object counts if it starts a line, or is in a
// list that does.

#include <string_view>

#include "base/files/text_buffer.hpp"

namespace hiwater {

/// The offset of the first such object's '{', or `npos`.
std::size_t find_json_object(std::string_view text);

/// Consumes `input` up to the next such object. Returns false if there is none before the end of
/// the file, or before `max_offset`.
bool skip_to_json_object(TextBuffer& input, std::size_t max_offset = std::string_view::npos);

}  // namespace hiwater
