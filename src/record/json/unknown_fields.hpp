#pragma once

// Preserves the fields that a later release may add anywhere in a record. A field is unknown if it
// does not survive a read and a write, so no list of known fields has to be maintained.

#include <string>
#include <string_view>

#include "base/json/reader.hpp"
#include "base/json/writer.hpp"

namespace hiwater {

/// The members that `original` has and `known` lacks, as JSON with the same nesting. Empty if none.
std::string unknown_fields_of(const json::Node& original, std::string_view known);

/// The unknown fields that are nested inside the known member `name`.
std::optional<json::Node> unknown_fields_within(const json::Node& unknown, const std::string& name);

/// Merges the output of `unknown_fields_of` back into the JSON text `known`.
std::string with_unknown_fields(std::string_view known, const json::Node& unknown);

/// Writes a parsed node back out as strict JSON.
void write_node(json::Writer& out, const json::Node& node);

}  // namespace hiwater
