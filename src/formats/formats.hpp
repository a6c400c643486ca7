#pragma once

#include <span>

#include "formats/format.hpp"

namespace hiwater {

/// The formats of formats.def, in order of precedence.
std::span<const Format> all_formats();

/// The text formats that recognise some line of `text`, in order of precedence.
std::vector<const Format*> text_formats_in(std::string_view text);

/// The first format that recognises a top-level JSON object, or null.
const Format* format_of_json(const json::Node& root);

/// For messages: "its own records, ASV, … and nvidia-smi".
std::string titles_of_formats();

/// Whether `text` contains one of any format's `typical_json_keys`, in quotes.
bool has_key_of_a_known_format(std::string_view text);

}  // namespace hiwater
