#pragma once

// A later release may add fields anywhere in a record. We find them by what does not come back when
// we write what we have read, so that no list of our own fields has to be kept up.

#include <string>
#include <string_view>

#include "base/json/reader.hpp"
#include "base/json/writer.hpp"

namespace hiwater {

/// What `original` has and `known` lacks, as JSON of the same shape. Empty if there is nothing.
std::string unknown_fields_of(const json::Node& original, std::string_view known);

/// That part of them which is within a known member.
std::optional<json::Node> unknown_fields_within(const json::Node& unknown, const std::string& name);

/// `known` with those put back.
std::string with_unknown_fields(std::string_view known, const json::Node& unknown);

/// As strict JSON.
void write_node(json::Writer& out, const json::Node& node);

}  // namespace hiwater
