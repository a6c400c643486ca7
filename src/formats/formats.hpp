#pragma once

#include <span>

#include "formats/format.hpp"

namespace hiwater {

/// The formats of formats.def, in detection order.
std::span<const Format> all_formats();

/// For messages: "its own records, ASV, … and nvidia-smi".
std::string titles_of_formats();

/// Whether `text` contains one of any format's `signature_keys`, in quotes.
bool has_signature_key(std::string_view text);

}  // namespace hiwater
